// Cuts divisible work afresh, for another number of threads.
#pragma once

#include "replay/plan.h"

typedef VEC(struct op) op_vec;

// Lays the strands end to end, each standing for as many iterations and spreading its work evenly over them, and adds
// one run of iterations to each of the `count` cuts. `iterations` is 0 if unknown. No cut falls inside a lock's
// section.
void cut_strands(const struct plan *plan, const uint32_t *strands, uint32_t strand_count, uint64_t iterations,
		 op_vec *cuts, uint32_t count);

double strand_length_ns(const struct planned_strand *strand);
