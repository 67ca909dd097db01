// The runs of both sides over one tree, and what has been found out about them so far.
#pragma once

#include "analysis/diff/digest.h"

enum side {
	SIDE_GOOD,
	SIDE_BAD,
	SIDE_COUNT
};

// At least one run on each side.
struct sides {
	const struct model *const *models[SIDE_COUNT];
	size_t counts[SIDE_COUNT];
};

// The change in run time. The parts add up to it.
enum change_part {
	PART_WORK,
	PART_WAITS,
	PART_PARALLELISM,
	PART_MACHINE,
	PART_COUNT
};

struct comparison {
	struct call_tree tree;
	VEC(struct digest) runs[SIDE_COUNT];
	// Means over each side's runs. All costs reach to the last node.
	cost_vec costs[SIDE_COUNT];
	double wall_ns[SIDE_COUNT], ran_ns[SIDE_COUNT], disturbed_ns[SIDE_COUNT];
	double period_ns;
	bool is_rebuilt, has_other_arguments;
	bool is_interleaved; // The sides were recorded in turns.

	bool *is_changed; // By node: its work grew or shrank by more than the noise.
	double speed;     // How many times as long the other work takes on the bad side.
	double parts_ns[PART_COUNT];
	double *exposed_ns; // By node: its share of the lost parallelism.
};

// The models must outlast it.
void comparison_init(struct comparison *comparison, const struct sides *sides);
void comparison_deinit(struct comparison *comparison);

// The run whose length is the side's median.
const struct digest *comparison_typical(const struct comparison *comparison, enum side side);

// A set of nodes is an array of flags, which the caller frees.
bool *nodes_create(const struct comparison *comparison);
struct cost nodes_cost(const cost_vec *costs, const bool *nodes);

// The node, or the nearest above it that is no mere helper: one that has much of its time under other callers.
uint32_t comparison_past_helpers(const struct comparison *comparison, uint32_t node);

// Less than this is not worth a person's attention.
double comparison_least_ns(const struct comparison *comparison);
