// Visits the events of all threads in time order. At equal times, what gives comes before what takes.
#pragma once

#include "model/model.h"

struct sweep_place {
	int64_t order;
	struct event *event;
	struct thread *thread;
};

typedef bool sweep_filter(const void *context, const struct event *event);

struct sweep {
	VEC(struct sweep_place) heap;
	bool has_begun;
	sweep_filter *is_wanted;
	const void *context;
	// The current event and its thread.
	struct event *event;
	struct thread *thread;
};

void sweep_init(struct sweep *sweep, const struct model *model);
// The same, but passes quickly over the events that are not wanted. Each thread's start and end are always visited.
void sweep_init_filtered(struct sweep *sweep, const struct model *model, sweep_filter *is_wanted, const void *context);
void sweep_deinit(struct sweep *sweep);

// Moves to the next event; false after the last.
bool sweep_next(struct sweep *sweep);
