// A module's call frame information, and the search in it. The caller owns all the memory; none of it is trusted.
#pragma once

#include "unwind/unwind.h"

// ELF addresses from `start` up to, but without, `end`.
struct unwind_range {
	uint64_t start, end;
};

struct unwind_index_entry {
	uint64_t start;        // Of the function.
	uint64_t offset_bytes; // Of its entry in the section.
};

// .eh_frame or .debug_frame. `size_bytes` may reach past its end, to that of its segment.
struct unwind_section {
	const uint8_t *bytes;
	size_t size_bytes;
	uint64_t elf_address;
	bool is_debug_frame;
	const struct unwind_index_entry *index; // Sorted by `start`. Needed where there is no header.
	size_t index_count;
};

struct unwind_tables {
	struct unwind_section header; // .eh_frame_hdr
	struct unwind_section eh_frame, debug_frame;
	// Functions that have no caller though their rules do not say so, such as the first of a goroutine.
	const struct unwind_range *roots;
	size_t root_count;
	// Where AArch64's signal handlers return to, in the vDSO, or 0. The kernel gives that code no rules.
	uint64_t signal_return;
};

// Where the header says that .eh_frame is. False if it is malformed or has no table that can be searched.
bool unwind_header_target(const struct unwind_section *header, uint64_t *eh_frame_address);

// Fills in the entry for the next function at or after `offset_bytes`, and moves that on. False at the section's end.
bool unwind_index_next(const struct unwind_section *section, uint64_t *offset_bytes, struct unwind_index_entry *entry);

// The bounds of the function, or of the part of it, that holds the address.
bool unwind_function_range(const struct unwind_tables *tables, uint64_t elf_address, struct unwind_range *range);
