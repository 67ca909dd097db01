// Visits the events of all threads in time order. At equal times, what gives comes before what takes.
#pragma once

#include "model/model.h"

struct sweep_place {
	int64_t order;
	struct event *event;
	struct thread *thread;
};

struct sweep {
	VEC(struct sweep_place) heap;
	bool has_begun;
	// The current event and its thread.
	struct event *event;
	struct thread *thread;
};

void sweep_init(struct sweep *sweep, const struct model *model);
void sweep_deinit(struct sweep *sweep);

// Moves to the next event; false after the last.
bool sweep_next(struct sweep *sweep);
