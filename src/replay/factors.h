// How much of its time each part of a plan keeps under a change.
#pragma once

#include "replay/change.h"
#include "replay/plan.h"

struct factors {
	float *parts, *threads;
	double wake_ns;       // What a wake-up keeps.
	struct factors *rest; // Without the first of the change's spreads, and so on; NULL after the last.
};

// Nine in ten estimates lie within this many standard errors.
#define RANGE_ERRORS 1.64

struct factor_options {
	// Moves every estimate of a target's share by this many standard errors of their total, towards a larger gain.
	double sampling_errors;
	bool keeps_overhead;  // Leaves taut's own cost in.
	bool drops_time_outs; // Those that gave up on another thread.
	// Spinning, unexplained waits and such time-outs shrink with the targets, as they would if they were waits for
	// them.
	bool hidden_waits_follow;
};

void factors_init(struct factors *factors, const struct plan *plan, const struct change *change,
		  struct factor_options options);
void factors_deinit(struct factors *factors);

static inline double factored_ns(const struct factors *factors, const struct op *op, uint32_t thread)
{
	return (double)op->work_ns * factors->parts[op->part] * factors->threads[thread];
}

// The part of that which `factors->rest` lacks.
static inline double spread_ns(const struct factors *factors, const struct op *op, uint32_t thread)
{
	return MAX(factored_ns(factors, op, thread) - factored_ns(factors->rest, op, thread), 0);
}

// The change, with all of the target's time removed as well. The caller frees its `speed_ups`.
struct change change_without(const struct change *change, const struct target *target);
