// A group's instances laid over one another, each stretched to run from 0 to 1.
#pragma once

#include "analysis/fold/groups.h"

enum {
	OVERLAY_BINS = 200
};

// A sample. Calls and waits, whose times are known exactly, get as many as their length deserves.
struct point {
	float at, weight; // The weight is in sampling periods.
	uint32_t stack;
	uint8_t call;
	bool is_in_call, is_waiting;
};

typedef VEC(struct point) point_vec;

struct overlay {
	point_vec points;    // In order.
	point_vec overflows; // The counters' samples that have stacks, likewise.
	double weight;       // Of them all.
	double due_weight;   // What it would be if all the time were sampled.
	size_t sample_count;
	double cost_share; // What a sample costs, as a share of an instance.
	size_t counter_count;
	double (*events)[OVERLAY_BINS]; // By counter.
	double *overflow_counts;        // By counter: the samples that those come from.
};

void overlay_init(struct overlay *overlay, const struct grouping *grouping, const struct group *group);
void overlay_deinit(struct overlay *overlay);

static inline size_t overlay_bin(double at)
{
	return MIN((size_t)(at * OVERLAY_BINS), OVERLAY_BINS - 1);
}
