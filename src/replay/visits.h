// A mutex with its conditions is a monitor, and each critical section on it, waits included, is a visit.
#pragma once

#include "replay/planner.h"

// A monitor's conditions are numbered, so that a set of them fits in a word. Further ones keep their recorded wake-ups.
enum {
	MAX_CONDITIONS = 32
};

struct visit {
	int64_t pass_ns; // When it stopped waiting, or took the mutex if it never waited.
	uint32_t thread, kind;
	uint32_t start, first_wait, pass, end; // Events; `first_wait` is 0 if there was none.
	uint32_t signals;                      // The conditions that it signalled.
	bool has_passed;                       // It did not give up, or get cut off.
	bool is_retried;                       // It waited, and the same visit followed at once.
	bool is_planned;                       // Something stands for its wait.
};

// The visits that one group of threads makes from one site.
struct kind {
	uint32_t group, site;
	uint32_t visits;
	uint32_t waits_on, signals;
	uint32_t signals_early; // Before waiting, as in "report one task done, then wait for the next".
};

struct monitor {
	uint32_t mutex;
	u32_vec conditions;
	VEC(struct kind) kinds;
	VEC(struct visit) visits; // In the order of passing.
};

typedef VEC(struct monitor) monitor_vec;

// Also fills in the planner's `is_monitor`.
void monitors_init(monitor_vec *monitors, struct planner *planner);
void monitors_deinit(monitor_vec *monitors);

static inline const struct event *visit_event(const struct planner *planner, const struct visit *visit, uint32_t event)
{
	return event_at(planner, (struct place){ visit->thread, event });
}

// The block in which its last wait was woken by another thread, or NULL.
const struct block *visit_waking(const struct planner *planner, const struct visit *visit);
