// The delays of all ranks, summed by function.
#pragma once

#include "analysis/messages/waits.h"

struct wait_cause {
	uint32_t stack; // It ends in the function; 0 for time in which the late rank had no core or no stack.
	double direct_ns, total_ns;
	uint32_t rank; // The one with most of it.
	double rank_ns;
	uint32_t rank_count;
};

typedef VEC(struct wait_cause) wait_cause_vec;

// The costliest first. The caller frees the vector.
wait_cause_vec wait_causes(const struct rank_waits *waits, const struct code *code);

// "rank 3", "rank 3, mostly" or "12 ranks".
const char *wait_cause_ranks(struct string_set *texts, const struct model *model, const struct wait_cause *cause);
