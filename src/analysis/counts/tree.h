// One calling-context tree from those of the threads. No function is twice on a path: a recursive call counts for the
// earlier node of its function, and so does all that it calls.
#pragma once

#include "model/model.h"

struct tally {
	uint64_t calls, blocks, bytecodes;
	double cost;    // Of the bytecodes.
	double time_ns; // Of the timed calls, less the cost of measuring them.
};

struct count_node {
	uint32_t parent; // A lower number than its own.
	uint32_t thread; // 0 where threads are merged.
	uint32_t function, frame;
	uint32_t site; // A frame; 0 if unknown, or in a module that has no counted code.
	uint32_t depth, deepest;
	uint64_t recursive_calls;
	struct tally own, total; // The second includes the nodes beneath it.
};

struct tree_options {
	bool parts_threads;
	const bool *threads;  // By thread: whether it is taken. NULL takes all.
	const double *prices; // Beside the model's opcodes, NaN where there is none; or NULL.
};

struct count_tree {
	VEC(struct count_node) nodes; // Node 0 is the root, and has no function.
	uint32_t *node_of;            // By the model's context; 0 for one that was not taken.
	uint32_t *site_of;            // Likewise, as in a node.
};

void count_tree_init(struct count_tree *tree, const struct model *model, struct tree_options options);
void count_tree_deinit(struct count_tree *tree);

void tally_add(struct tally *sum, struct tally more);

// Positive if the first did less, by the finest measure that they have.
int tally_compare(const struct tally *first, const struct tally *second);
