// Exactly what ran: a calling-context tree for each thread, as the trace states it. Its recursion may or may not be
// folded, and two contexts may differ in nothing but an address: analysis/counts/tree.h makes one tree of them.
#pragma once

#include "base/vec.h"

#include <stdbool.h>

struct counted_context {
	uint32_t parent; // A lower number than its own; 0 for one of a thread's first functions.
	uint32_t thread;
	uint32_t frame; // Its function, with the file and line where that begins.
	uint32_t site; // The frame of the call; 0 if unknown. If the call came through code that is not counted, there.
	uint32_t deepest;       // The most calls that were open with one of its own, itself included; 0 if unknown.
	uint32_t indirect_site; // If the call went through a pointer, a number for its instruction; else 0.
	uint64_t calls, blocks;
};

// One basic block, in all threads.
struct counted_block {
	uint32_t frame;
	uint64_t count;
};

// One call on a thread's timeline.
struct timed_call {
	int64_t from_ns, to_ns;
	int64_t cost_ns; // Of measuring it and the calls inside it.
	uint32_t context;
	uint32_t stack; // Its function alone, under that of each context above it.
	uint32_t depth; // How many of the thread's calls it lies in.
};

// By their beginnings, each before those inside it. Two calls either nest or do not overlap.
typedef VEC(struct timed_call) timed_call_vec;

// Objects of one type and much the same size, made at one site.
struct allocation {
	uint32_t context;
	uint32_t site;    // A frame, or 0.
	const char *type; // Empty if unknown.
	uint64_t count, bytes;
	uint64_t freed, lifetime_bytes; // The sum, over those freed, of what their thread allocated meanwhile.
};

struct executed_opcode {
	uint32_t context;
	const char *opcode; // Equal names have equal pointers.
	uint64_t count;
};

struct counts {
	VEC(struct counted_context) contexts; // Entry 0 is empty.
	VEC(struct allocation) allocations;
	VEC(struct executed_opcode) opcodes;
	VEC(struct counted_block) blocks;
	uint64_t loaded_blocks; // In the modules that ran; 0 if unknown.
	bool has_times;
};

void counts_init(struct counts *counts);
void counts_deinit(struct counts *counts);

static inline bool has_counts(const struct counts *counts)
{
	return counts->contexts.count > 1;
}

// A sum that stops at the greatest number that a table can hold.
static inline uint64_t count_plus(uint64_t a, uint64_t b)
{
	return a > INT64_MAX || b > INT64_MAX - a ? INT64_MAX : a + b;
}
