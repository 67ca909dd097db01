// The whole answer of the analysis "name", as its command would give it.
#include "analysis/needs.h"
#include "serve/route.h"

static struct error *answer(struct request *request)
{
	const char *name = request_text(request, "name", "");
	const struct analysis *analysis = analysis_find(name);
	if (!analysis)
		return error_create("there is no analysis called '%.80s'", name);
	struct error *refusal = needs_check(request->model, name);
	if (refusal)
		return refusal;
	json_answer(request->json, "answer", answers_get(request->session->answers, analysis), request->max_rows);
	return NULL;
}

static void embed_all(struct embedding *embedding, struct session *session)
{
	for (const struct analysis *analysis = analyses; analysis->name; analysis++)
		if (needs_are_met(session->model, analysis->name))
			embed(embedding, "name", analysis->name, NULL);
	embed_left_out(embedding, "rows of a table past the first few hundred");
}

const struct route analysis_route = { "analysis", answer, embed_all };
