// How much of its time each part of a plan keeps under a change.
#pragma once

#include "replay/change.h"
#include "replay/plan.h"

struct factors {
	float *parts, *threads;
};

struct factor_options {
	// Moves every estimate of a target's share by this many standard errors of their total, towards a larger gain.
	double sampling_errors;
	bool keeps_overhead; // Leaves taut's own cost in.
	// Spinning and unexplained waits shrink with the targets, as they would if they were waits for them.
	bool hidden_waits_follow;
};

void factors_init(struct factors *factors, const struct plan *plan, const struct change *change,
		  struct factor_options options);
void factors_deinit(struct factors *factors);
