// A stretch of the selection to play back: the one that begins at the time "after", or that ends at "before".
#include "analysis/pictures/playback.h"

#include "base/duration.h"
#include "serve/route.h"
#include "serve/scoping.h"

enum {
	MAX_THREADS = 32,
	SERVED_CHANGES = 600,
	EMBEDDED_CHANGES = 4000
};

static struct error *answer(struct request *request)
{
	struct scope scope = request_scope(request);
	struct playback_limits limits = { MAX_THREADS, request->socket < 0 ? EMBEDDED_CHANGES : SERVED_CHANGES };
	int64_t after_ns = request_integer(request, "after", scope.from_ns, -MAX_TIME_NS, MAX_TIME_NS);
	if (request_text(request, "before", NULL)) {
		// The stretch goes on a little past that time, so that a step either way needs no other.
		struct scope earlier = scope;
		earlier.to_ns = request_integer(request, "before", scope.to_ns, -MAX_TIME_NS, MAX_TIME_NS);
		earlier.to_ns = CLAMP(earlier.to_ns, scope.from_ns + 1, scope.to_ns);
		after_ns = playback_beginning_ns(request->model, &earlier,
						 (struct playback_limits){ limits.threads, limits.changes / 2 });
	}
	scope.from_ns = CLAMP(after_ns, scope.from_ns, scope.to_ns - 1);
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
