// Measures instances, and groups those of a similar length.
#pragma once

#include "analysis/fold/repeats.h"

enum {
	FOLD_LEAST_INSTANCES = 10
};

struct group {
	double least_ns, limit_ns; // Its instances are at least the one, and less than the other.
	double total_ns, preempted_ns;
	size_t count;
};

struct grouping {
	const struct model *model;
	instance_vec instances;
	bool omits_waits;         // Their lengths vary so much that only the time on a core is alike.
	double sample_cost_ns;    // By how much a sample lengthens an instance.
	VEC(struct group) groups; // The most time first. Instances in none are outliers.
};

// Takes over the instances, and gives each its length: without its samples' cost, and without the time that it was
// preempted where the sampler tells when that was.
void grouping_init(struct grouping *grouping, const struct model *model, instance_vec instances);
void grouping_deinit(struct grouping *grouping);

static inline bool group_has(const struct group *group, const struct instance *instance)
{
	return instance->length_ns >= group->least_ns && instance->length_ns < group->limit_ns;
}

// Reads the time that counts since an instance began.
struct stopwatch {
	const struct grouping *grouping;
	const struct thread *thread;
	const struct span *span;
	int64_t time_ns, counted_ns, preempted_ns;
};

struct stopwatch stopwatch_start(const struct grouping *grouping, const struct instance *instance);
// For times that never decrease. Leaves `span` at the one in force.
double stopwatch_read(struct stopwatch *stopwatch, int64_t time_ns);
// Whether the time in that span counts.
bool stopwatch_is_running(const struct stopwatch *stopwatch);

// The span in which the thread waited, if this is one or the wake-up after one; else NULL.
const struct span *waiting_span(const struct thread *thread, const struct span *span);
