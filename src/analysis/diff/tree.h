// One tree of calls for all the runs that are compared, by name. A child process hangs beneath the call that started
// it, and a wait is a leaf beneath its call.
#pragma once

#include "analysis/diff/match.h"

// What the time in a node is.
enum use {
	USE_WORK,
	USE_SLEEP,     // Until a time that the program chose.
	USE_FILE,      // Waiting for a disk.
	USE_PEER,      // For anything else outside.
	USE_HAND_OVER, // Going to sleep for another thread, and waking up.
	USE_HIDDEN,    // Spinning, polling, or blocked for no known reason: perhaps for a thread, by no known edge.
};

// A function, a program, or a kind of wait.
struct routine {
	const char *name;
	const char *place; // Of the first of its frames that was seen, or NULL.
	bool is_named;     // By its authors.
	bool is_standard;  // Nobody is going to edit it.
	bool is_placeholder;
	bool is_program;
	bool is_entry; // main, or a thread's start routine.
};

// Node 0 stands above the roots, and a parent's number is lower than its children's.
struct node {
	uint32_t parent, routine, depth;
	uint32_t owner;   // See stack_owner(). Failing that, its program; or 0.
	uint32_t program; // The nearest node of a child process, or 0.
	uint32_t cell;    // Nodes with the same routine, and the same routine as their owner, share it.
	enum use use;
	// The stack with most of its time, in the first run that had any; the model may be NULL.
	const struct model *model;
	uint32_t stack;
	double stack_ns;
};

struct call_tree {
	struct match match;
	VEC(struct routine) routines;
	VEC(struct node) nodes;
	struct map routine_numbers, node_numbers, cell_numbers;
	struct map stack_nodes; // From a model, a root and a stack.
};

void tree_init(struct call_tree *tree);
void tree_deinit(struct call_tree *tree);

uint32_t tree_routine(struct call_tree *tree, const struct model *model, uint32_t stack);
uint32_t tree_function(struct call_tree *tree, const char *full_name);
uint32_t tree_program(struct call_tree *tree, const char *name);

// These make the node if it is new.
uint32_t tree_stack_node(struct call_tree *tree, const struct model *model, uint32_t root, uint32_t stack);
uint32_t tree_program_node(struct call_tree *tree, uint32_t parent, const char *name);
uint32_t tree_leaf_node(struct call_tree *tree, uint32_t parent, const char *name, enum use use);

void tree_offer_stack(struct call_tree *tree, uint32_t node, const struct model *model, uint32_t stack, double time_ns);
// The routine's line on the way to the node, if it lies on it; else any of its lines, or NULL.
const char *tree_place(struct call_tree *tree, uint32_t routine, uint32_t node);

static inline const struct routine *node_routine(const struct call_tree *tree, uint32_t node)
{
	return &tree->routines.items[tree->nodes.items[node].routine];
}

// The routine that answers for the node's time: its owner's, or else its own.
static inline uint32_t node_owner(const struct call_tree *tree, uint32_t node)
{
	uint32_t owner = tree->nodes.items[node].owner;
	return tree->nodes.items[owner ? owner : node].routine;
}

// Sets the flag of each node that is the routine's, or lies beneath one that is, and clears the others.
void tree_mark_beneath(const struct call_tree *tree, uint32_t routine, bool *nodes);

// Adds each node's figure to those of the routines that own it or call its owner, once each.
void tree_sum_upward(const struct call_tree *tree, const double *by_node, double *by_routine);

// The nearest node above whose routine is another one that owns time; or 0.
uint32_t node_caller(const struct call_tree *tree, uint32_t node);
