// One trace being viewed, and what has been worked out from it so far. Requests run at once on threads of their own, so
// all that is shared is made once and then only read.
#pragma once

#include "analysis/costs.h"
#include "analysis/diff/comparison.h"
#include "analysis/registry.h"

#include <pthread.h>

// The other side of `taut view GOOD --against BAD`.
struct viewed_diff {
	const struct comparison *comparison;
	const struct answer *answer;
	struct session *good; // Of its typical run. It answers a request with "side=good".
};

struct session {
	const struct model *model;
	struct answers *answers;
	const char *trace_path;
	int64_t from_ns, to_ns;         // Of --from and --to; 0 and MAX_TIME_NS unless given.
	const struct viewed_diff *diff; // Or NULL.
	// Sources are served only from under the current folder and these.
	const char *const *source_roots;
	size_t source_root_count;
	// Files with the user's own views.
	const char *const *view_paths;
	size_t view_path_count;

	pthread_mutex_t mutex;
	VEC(struct kept *) kept;
};

// The caller fills in the other members afterwards. The model must outlast the session.
void session_init(struct session *session, const struct model *model);
void session_deinit(struct session *session);

// Something costly that is made at its first use and kept. Define one as a static constant: its address is its name.
// `init` gets `size_bytes` of zeros, and may itself ask the session for other things.
struct keeping {
	size_t size_bytes;
	void (*init)(void *thing, struct session *session);
	void (*deinit)(void *thing);
};

void *session_keep(struct session *session, const struct keeping *keeping);

const struct replay *session_replay(struct session *session);
// Empty for a file without dependencies.
const critical_path *session_path(struct session *session);
// With the same path, and far slower to make.
const struct costs *session_costs(struct session *session);
// That of `taut report`.
const struct answer *session_report(struct session *session);
