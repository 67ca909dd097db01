// What the files of this folder share. Each table is in an order that does not depend on how the threads ran.
#pragma once

#include "analysis/counts/counts.h"

struct counting {
	const struct model *model;
	struct counts_question question;
	struct count_tree tree;
	bool *are_wanted; // By function.
	struct answer *answer;
};

static inline const char *counted_name(const struct counting *counting, uint32_t function)
{
	return counting->model->code.functions.items[function].name ?: "";
}

static inline const struct count_node *counted_node(const struct counting *counting, uint32_t context)
{
	return &counting->tree.nodes.items[counting->tree.node_of[context]];
}

static inline struct cell cell_count(uint64_t count)
{
	return cell_integer((int64_t)count_plus(count, 0));
}

// cells.c. "cart.c:212"; absent without a line.
struct cell counted_place(const struct counting *counting, uint32_t frame);
// By file, line and function.
int counted_frames_compare(const struct counting *counting, uint32_t first, uint32_t second);

// A measure that the trace lacks has absent cells.
struct tally_cells {
	struct cell blocks, bytecodes, cost, time;
};
struct tally_cells tally_cells(const struct counting *counting, struct tally tally);

// The columns of the work that a row did itself and with its callees, and their cells.
// clang-format off
#define TALLY_COLUMNS \
	{ "blocks", "blocks", UNIT_COUNT }, \
	{ "total_blocks", "with callees", UNIT_COUNT }, \
	{ "bytecodes", "bytecodes", UNIT_COUNT }, \
	{ "total_bytecodes", NULL, UNIT_COUNT }, \
	{ "cost", "cost", UNIT_NUMBER }, \
	{ "total_cost", NULL, UNIT_NUMBER }
// clang-format on
#define TALLY_CELLS(own, total)                                                                                        \
	(own).blocks, (total).blocks, (own).bytecodes, (total).bytecodes, (own).cost, (total).cost

// bytecodes.c. The prices for the tree, which the caller frees; and the time that they come to.
double *counts_price_opcodes(const struct counts *counts, const struct prices *prices);
void counts_add_estimate(const struct counting *counting);

// Each adds the table of its name.
void counts_add_functions(const struct counting *counting);
void counts_add_contexts(const struct counting *counting);
void counts_add_edges(const struct counting *counting);
void counts_add_threads(const struct counting *counting);
void counts_add_allocations(const struct counting *counting);
void counts_add_blocks(const struct counting *counting);
void counts_add_opcodes(const struct counting *counting);
void counts_add_uncounted(const struct counting *counting);
