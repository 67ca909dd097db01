// The answer of `taut fold` for "target", or else the selected function, and its "group". Instead of an error it has
// a reason, so that the page can still offer the other targets and groups.
#include "analysis/fold/fold.h"

#include "serve/route.h"

enum {
	EMBEDDED_TARGETS = 8
};

static struct error *answer(struct request *request)
{
	struct fold_question question = { request_text(request, "target", request_text(request, "function", NULL)),
					  (size_t)request_integer(request, "group", 1, 1, INT32_MAX) - 1 };
	struct answer result = { 0 };
	fold_give_reason(&result, fold_answer(request->model, question, &result));
	json_answer(request->json, "answer", &result, request->max_rows);
	answer_deinit(&result);
	return NULL;
}

static void embed_all(struct embedding *embedding, struct session *session)
{
	embed_plainly(embedding, session);
	const struct table *repeats = answer_table(answers_get(session->answers, analysis_find("fold")), "repeats");
	for (size_t i = 0; i < MIN(repeats->row_count, EMBEDDED_TARGETS); i++)
		embed(embedding, "target", table_get(repeats, i, "target").text, NULL);
	embed_left_out(embedding, "the folds of functions, and of groups past the first");
}

const struct route fold_route = { "fold", answer, embed_all };
