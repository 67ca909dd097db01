// Reasons to trust a prediction from this model less, each as a share of the run or of its events.
#pragma once

#include "model/target.h"

struct doubts {
	double lost;        // Records that were lost, or have no partner.
	double unexplained; // The most that a thread among others was blocked where the runtime could not see why.
	double spinning;    // The most that one spun.
	double atomic;      // Samples on atomic instructions outside the system's libraries.
	double counted;     // Time under locks that were only counted.
	double unseen;      // Time on a core in threads, among others, that the runtime never entered.
	double stolen, crowded, throttled; // Cores taken by a hypervisor, by other programs, and by a quota.
	double stranded;                   // Time runnable while one of the run's cores had nothing of the run to do.
	uint32_t spinning_stack;
};

struct doubts doubts_find(const struct model *model);

// How far a target's sampled time may be off for want of whole stacks, as shares of that time.
struct stack_doubts {
	double inferred; // The samples that are in it by an inferred frame.
	double cut;      // Those that are not in it, but whose missing callers may be.
};

struct stack_doubts doubts_of_stacks(const struct model *model, const struct target *target);
