// A thread's code as nested slices, for the formats that are timelines.
#pragma once

#include "model/draws.h"

struct call_painter {
	void (*enter)(void *context, int64_t time_ns, uint32_t stack);
	void (*leave)(void *context, int64_t time_ns, uint32_t stack);
	// Optional: a stretch off the core, outside all slices. Only for a model that has samples.
	void (*pause)(void *context, const struct span *span, int64_t from_ns, int64_t to_ns);
	void *context;
};

// In time order. A model's own slices are given as they are, and so are timed calls to a painter that takes no pauses.
// Samples become slices that cover exactly the time on a core, and each MPI call from its beginning to its end.
// One `draws` serves all threads.
void calls_paint(struct draws *draws, const struct thread *thread, const struct call_painter *painter);
