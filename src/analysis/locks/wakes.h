// Who wakes whom, through conditions, semaphores and futexes.
#pragma once

#include "analysis/owners.h"

// Wake-ups between threads that go by the same names, at the same functions, through one family of objects.
struct wake_route {
	double wait_ns;
	int64_t count;
	uint32_t family;
	uint32_t waker, waiter;             // The first such threads.
	uint32_t waker_stack, waiter_stack; // They end in the functions responsible.
};

struct wakes {
	VEC(struct wake_route) routes; // By family, and then the longest wait first.
};

void wakes_init(struct wakes *wakes, const struct model *model);
void wakes_deinit(struct wakes *wakes);

// Ranks the functions that ended the waits on a family.
void wakes_rank_wakers(const struct wakes *wakes, const struct code *code, uint32_t family, owner_vec *wakers);
