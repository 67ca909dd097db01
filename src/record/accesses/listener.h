// An analysis of the stream of accesses. It runs on the feed's own thread while the program does, and in the end
// writes summaries into the trace.
#pragma once

#include "record/accesses/extents.h"
#include "record/accesses/options.h"
#include "record/accesses/sites.h"
#include "record/sink.h"

// One ring: a thread from its first event to its end or its exec. A thread may have more, for its signal handlers.
struct access_thread {
	uint32_t number; // From 0, and never reused.
	uint32_t pid, tid, namespace, space, image;
	uint64_t ticks; // Its latest stamp.
	uint32_t burst; // The one that it is in, if the run is sampled; or 0.
};

struct access_listener {
	// `extents` is up to date whenever events are handed over. An allocation or a global is handed over alone,
	// after it is added, and so is a release, before it is removed. Stamps are left out.
	void *(*create)(const struct access_options *options, const struct sites *sites, const struct extents *extents);

	// Each thread's events come in order. When several threads are at work, their runs are merged by their stamps.
	// The events lie in shared memory: read each member once, and skip a site that `sites` does not have.
	void (*hear)(void *state, const struct access_thread *thread, const struct access_event *events, size_t count);
	void (*end_thread)(void *state, const struct access_thread *thread);

	// On the recorder's main thread, when all threads have ended. `is_whole`: no event is missing. Frees the state.
	void (*finish)(void *state, const struct sink *sink, bool is_whole);

	// Otherwise, in a sampled run, it hears only bursts, and the thread ends with each.
	bool hears_gaps;
};
