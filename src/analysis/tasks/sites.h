// What the tasks of each site add up to.
#pragma once

#include "replay/tasks/work_and_span.h"

struct site_sums {
	uint32_t site;
	enum task_kind kind; // That of most of its own work. Counts and sizes are of such tasks.
	bool is_loop;        // Its shares are taken to be a static loop's.
	double tasks, median_ns, largest_ns;
	double work_ns, span_ns; // With all that its tasks fork. The span is NaN beyond the heaviest sites.
	double own_ns, overhead_ns;
	double critical_ns;  // Its own part of the program's span.
	double assumed_ns;   // Own work that is only assumed to divide evenly.
	double unbounded_ns; // The part of that whose iterations are not even counted.
	double rank;         // For the caller.
	double counted_ns;   // Own work in tasks that hide others.
};

// By site; entry 0 is for the roots. `chain` is the program's longest. The caller frees them.
struct site_sums *site_sums_create(const struct model *model, const struct strand_weight *weights,
				   const u32_vec *chain);
