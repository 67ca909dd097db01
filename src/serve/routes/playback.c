// A stretch of the selection to play back, around the time "at".
#include "analysis/pictures/playback.h"

#include "base/duration.h"
#include "serve/route.h"
#include "serve/scoping.h"

enum {
	MAX_THREADS = 32,
	SERVED_CHANGES = 900,
	EMBEDDED_CHANGES = 4000
};

static struct error *answer(struct request *request)
{
	struct scope scope = request_scope(request);
	struct playback_limits limits = { MAX_THREADS, request->socket < 0 ? EMBEDDED_CHANGES : SERVED_CHANGES,
					  request_integer(request, "at", scope.from_ns, -MAX_TIME_NS, MAX_TIME_NS) };
	// Half of the stretch lies before that time, so that a step either way needs no other.
	struct scope earlier = scope;
	earlier.to_ns = CLAMP(limits.at_ns + 1, scope.from_ns + 1, scope.to_ns);
	scope.from_ns = playback_beginning_ns(request->model, &earlier, limits.changes / 2);
	struct answer result = { 0 };
	playback_answer(request->model, &scope, limits, &result);
	request_send(request, &result);
	return NULL;
}

static void embed_beginning(struct embedding *embedding, struct session *session)
{
	embed_plainly(embedding, session);
	embed_left_out(embedding, "playback past the first few thousand events");
}

const struct route playback_route = { "playback", answer, embed_beginning };
