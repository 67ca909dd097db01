// Runs a plan: threads on cores, in discrete events. Every runnable thread advances at min(1, cores / runnable).
#pragma once

#include "replay/factors.h"

enum step_kind {
	STEP_WORK,
	STEP_SLEEP,
	STEP_WAKE
};

// Something that a thread did in the replay. Following `before` from the last step gives the critical path.
struct step {
	double from_ns, to_ns; // Since the start.
	uint32_t before;       // Its index plus one, or 0.
	uint32_t thread;       // For a worker that the question added, one of the recorded ones.
	uint32_t runner;       // Which tells such workers apart.
	uint32_t part;
	uint32_t lock; // For work, the innermost lock held; for a wake-up, the lock that was waited for. Or 0.
	uint8_t kind;
	bool has_waiters; // For that lock, when the step ended.
	bool is_transit;  // A wake-up that is a message on its way.
};

// What all threads were doing, from a time until the next such entry.
struct situation {
	double from_ns;
	uint32_t runnable;
	bool waits_for_queue, waits_at_barrier, waits_for_thread;
	uint8_t team_state; // The most pressing; see replay/tasks/scheduler.h.
};

// How a replay went, step by step.
struct course {
	VEC(struct step) steps;
	VEC(struct situation) situations;
	uint32_t last_step;
};

void course_deinit(struct course *course);

struct simulation_options {
	const struct change *change;
	const struct factors *factors;
	enum rules rules;
	struct course *course; // Filled in, unless NULL.
	// Likewise, by the number of each stamp: the model's time, or NaN if the replay ended before it.
	double *stamps_ns;
	bool is_flood;      // Every request from outside is there from the start.
	bool outlasts_exit; // Threads that were cut off do all that was recorded of them, as far as they can.
};

struct outcome {
	double wall_ns;
	size_t stalls; // Times that a waiter had to be let through, because the inferred rules allowed nobody to go on.
	double first_done_ns; // When the first interrupted thread had done what was recorded of it; else the end.
};

struct outcome simulate(const struct plan *plan, struct simulation_options options);
