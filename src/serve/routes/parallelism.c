// How many of the selected threads are in each state, for each of "width" stretches.
#include "analysis/pictures/activity.h"
#include "serve/route.h"
#include "serve/scoping.h"

static struct error *answer(struct request *request)
{
	struct scope scope = request_scope(request);
	struct answer result = { 0 };
	parallelism_answer(request->model, &scope, (size_t)request_integer(request, "width", 1000, 1, 8000), &result);
	request_send(request, &result);
	return NULL;
}

const struct route parallelism_route = { "parallelism", answer, embed_plainly };
