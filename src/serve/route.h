// A route answers api/NAME with one JSON object. It is one file in routes/ that defines `const struct route
// NAME_route`, and one row in TAUT_ROUTES.
#pragma once

#include "serve/request.h"

struct embedding;

struct route {
	const char *name;
	// Writes members to request->json. After an error, the page shows that instead.
	struct error *(*answer)(struct request *request);
	// Calls embed() for each answer that an exported page should hold. NULL if the route needs a server.
	void (*embed)(struct embedding *embedding, struct session *session);
};

// An exported page is filled in this order, until it is full.
// clang-format off
#define TAUT_ROUTES(X) \
	X(trace) \
	X(diff) \
	X(outline) \
	X(summary) \
	X(levers) \
	X(curve) \
	X(analysis) \
	X(timeline) \
	X(cores) \
	X(moment) \
	X(whatif) \
	X(parallelism) \
	X(frames) \
	X(waits) \
	X(contention) \
	X(flame) \
	X(lines) \
	X(fold) \
	X(sql) \
	X(landscape) \
	X(playback) \
	X(matrix) \
	X(jvm) \
	X(source) \
	/* The list ends here. */
// clang-format on

#define AS_ROUTE_DECLARATION(name) extern const struct route name##_route;
TAUT_ROUTES(AS_ROUTE_DECLARATION)

// Ends with NULL.
extern const struct route *const routes[];
const struct route *route_named(const char *name);

// Sets `*json`, which the caller frees, unless there is an error. `socket` is -1 for an exported page.
struct error *route_answer(const struct route *route, struct session *session, const parameter_vec *parameters,
			   int socket, char **json);

// Puts the route's answer to these parameters, given as name, value, ..., NULL, into the exported page. The page uses
// it for each request that has the same parameters, apart from the selection and "width". An answer that fails or does
// not fit is listed as left out.
void embed(struct embedding *embedding, ...) __attribute__((sentinel));

// Adds to the page's list of what it lacks: "source files past the 20 hottest".
void embed_left_out(struct embedding *embedding, const char *what);

// For a route whose answer without parameters is all that an exported page needs.
void embed_plainly(struct embedding *embedding, struct session *session);
