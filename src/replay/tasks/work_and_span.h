// The work of each strand, and the longest chain of it: what the run would take with as many threads as it could use.
#pragma once

#include "replay/factors.h"

// Time on a core or waiting for the outside, without MPI's calls and taut's cost.
struct strand_weight {
	float work_ns;
	float span_ns;     // Less, where its task could be shared or the change spreads it.
	float overhead_ns; // In the runtime of tasks; no part of the other two.
};

// By strand. The caller frees them.
struct strand_weight *weights_create(const struct plan *plan, const struct change *change);

double weights_work_ns(const struct model *model, const struct strand_weight *weights);

struct chain_options {
	// Only the strands whose task has this bit count, unless `masks` is NULL.
	const uint64_t *masks;
	uint64_t bit;
	u32_vec *chain; // Gets its strands, unless NULL.
};

// Roots that lived one after another are taken to have had to.
double longest_chain_ns(const struct model *model, const struct strand_weight *weights, struct chain_options options);
