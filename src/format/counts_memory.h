// The second shared memory, in which each thread of a program that `taut cc` built keeps its tree of counts. The
// recorder reads a tree once the thread has left it, so no way of ending loses any. As with shared_memory.h, nothing
// here is stable, and nothing is to be trusted.
//
// A tree is a chain of slabs, and a slab a row of entries. The first entry is its root, a context without a function.
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum {
	SLAB_BYTES = 16384,
	MAX_SLABS = 1 << 20,
	OPEN_CALL_BYTES = 48,
	COST_SCALE = 16, // Costs are in these parts of a tick.
};

enum entry_kind {
	ENTRY_CONTEXT = 1,
	ENTRY_BLOCK,
	ENTRY_ALLOCATION,
	ENTRY_CALL,
};

// Pointers are those of the program.
struct entry {
	uint8_t kind;
	// A context: its function's first block comes before its hook, and so was counted for `parent`. A block: it
	// comes after its function's last hook.
	uint8_t is_shifted;
	uint32_t deepest_bytes; // Of a context: the greatest height of the thread's open calls.
	struct entry *next;     // With the same hash.
	uint64_t place;         // The return address of its hook.
	struct context_entry *parent;
};

struct context_entry {
	struct entry entry;
	uint64_t function, site;
	struct context_entry *target; // Itself, or the context of the same function on its path.
	uint64_t calls, blocks;
};

// Without a parent.
struct block_entry {
	struct entry entry;
	uint64_t count;
};

struct allocation_entry {
	struct entry entry;
	uint64_t size_bits, count, bytes, freed, lifetime_bytes;
};

// One call of the context `parent`, while calls are timed. Until it ends, `to_ticks` is 0.
struct call_entry {
	struct entry entry;
	uint64_t from_ticks, to_ticks, cost;
};

static inline size_t entry_bytes(unsigned kind)
{
	static const uint8_t sizes[] = { [ENTRY_CONTEXT] = sizeof(struct context_entry),
					 [ENTRY_BLOCK] = sizeof(struct block_entry),
					 [ENTRY_ALLOCATION] = sizeof(struct allocation_entry),
					 [ENTRY_CALL] = sizeof(struct call_entry) };
	return kind < sizeof sizes ? sizes[kind] : 0;
}

struct slab {
	_Atomic uint32_t used_bytes;
	_Atomic uint32_t next; // Its index plus one, or 0.
	uint8_t entries[SLAB_BYTES - 8];
};

// What is missing from the counts.
enum shortfall {
	SHORT_OF_CALLS = 1,    // Later calls were not timed.
	SHORT_OF_CONTEXTS = 2, // Later contexts have no callers.
	SHORT_OF_COUNTS = 4,
	SHORT_OF_DEPTH = 8,
};

struct counts_memory {
	_Atomic uint32_t shortfalls, claimed_count, first_free_word;
	_Atomic uint64_t claimed[MAX_SLABS / 64]; // A bit for each slab. The recorder zeroes one before it frees it.
	_Alignas(4096) struct slab slabs[];       // The memory itself is aligned only to a page.
};
