// Work that takes longer on one side than the noise explains, each as the smallest part of the tree that holds it.
#pragma once

#include "analysis/diff/comparison.h"

struct work_change {
	enum side slow;
	bool *nodes;
	uint32_t routine;  // What the nodes have in common.
	uint32_t heaviest; // The node that grew most.
	struct cost costs[SIDE_COUNT];
	double chance, speed; // See struct hearing.
};

struct work_changes {
	VEC(struct work_change) sure;
	// The largest growth on the bad side that may as well be the machine's; without `nodes` if there is none.
	struct work_change unsure;
};

// Sets the comparison's `is_changed` and `speed`.
void work_changes_init(struct work_changes *changes, struct comparison *comparison);
void work_changes_deinit(struct work_changes *changes);
