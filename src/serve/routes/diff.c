// The comparison that `taut view GOOD --against BAD` was asked for. With "weight", its flame graph instead.
#include "analysis/diff/flame.h"
#include "serve/route.h"
#include "serve/scoping.h"

static struct error *answer(struct request *request)
{
	const struct viewed_diff *diff = request->session->diff;
	if (!diff)
		return error_with_remedy(error_create("there is no other run to compare with"),
					 "run taut view GOOD --against BAD");
	if (!request_text(request, "weight", NULL)) {
		json_answer(request->json, "answer", diff->answer, request->max_rows);
		return NULL;
	}
	struct answer result = { 0 };
	diff_flame_answer(diff->comparison, request_weight(request, NULL), &result);
	request_send(request, &result);
	return NULL;
}

static void embed_all(struct embedding *embedding, struct session *session)
{
	if (!session->diff)
		return;
	embed(embedding, NULL);
	for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
		embed(embedding, "weight", weight_name(weight), NULL);
}

const struct route diff_route = { "diff", answer, embed_all };
