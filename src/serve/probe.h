// What one thread was doing at a series of moments that never go back.
#pragma once

#include "model/model.h"

// Starts as zeros but for the model and the thread.
struct probe {
	const struct model *model;
	const struct thread *thread;
	size_t spans, samples, events; // How many of each lay before the last moment.
};

// NULL outside the thread's life.
const struct span *probe_span(struct probe *probe, int64_t time_ns);

// That of its wait, or of the nearest sample between the same two events, or of the call that it is inside. 0 if
// there is none.
uint32_t probe_stack(struct probe *probe, int64_t time_ns);

// The regions that it is in and the locks that it holds.
uint32_t probe_context(struct probe *probe, int64_t time_ns);
