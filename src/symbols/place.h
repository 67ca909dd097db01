// An address on its way to a name. Each source of names fills in what it knows, for all addresses in one pass.
#pragma once

#include "base/vec.h"

#include <stdbool.h>

struct place {
	uint64_t elf_address;
	uint32_t id;
	uint64_t start;     // Of the function or variable, or 0.
	const char *symbol; // As the file spells it, or NULL.
	unsigned symbol_rank;
	bool is_stub;       // An entry of the PLT, which leads to `symbol`.
	const char *callee; // The symbol of the function that is called here, or NULL.
	uint32_t scope;     // The innermost that DWARF has for it, or 0.
	const char *file;
	uint64_t line;
	const char *member; // For a variable, the way from its start: ".shards[1].mutex". NULL if unknown.
};

// Always sorted by address.
typedef VEC(struct place) place_vec;

// The index of the first place at or after the address; `count` if there is none.
static inline size_t place_first_from(const place_vec *places, uint64_t elf_address)
{
	size_t low = 0;
	for (size_t high = places->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (places->items[middle].elf_address < elf_address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

// Visits the places at `from` and after it, but before `to`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define place_each_within(item, places, from, to)                                                                      \
	for (struct place *item = (places)->count ? (places)->items + place_first_from(places, from) : NULL;           \
	     item && item < (places)->items + (places)->count && item->elf_address < (to); item++)
// NOLINTEND(bugprone-macro-parentheses)
