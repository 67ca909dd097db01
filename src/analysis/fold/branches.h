// The tree of some points' stacks. Unlike the model's, it has a branch for each function whatever the line.
#pragma once

#include "analysis/fold/overlay.h"

enum branch_kind {
	BRANCH_FUNCTION,
	BRANCH_LINE, // Between a function and what it calls from there.
	BRANCH_CALL, // A leaf for the time in a wrapped call, or waiting.
};

struct branch {
	uint32_t parent; // Always a lower number. Branch 0 is the root.
	enum branch_kind kind;
	uint32_t stack;            // One whose innermost frame is in it.
	const struct point *point; // For a call: one of them.
	double weight;             // With all beneath it.
};

struct branches {
	VEC(struct branch) all;
	u32_vec of_points;
};

void branches_init(struct branches *branches, const struct code *code, const struct point *points, size_t count,
		   bool has_lines);
void branches_deinit(struct branches *branches);
