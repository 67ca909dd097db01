// The entries of a section of call frame information. Private to the unwinder.
#pragma once

#include "base/cursor.h"
#include "unwind/tables.h"

// A function's own entry (FDE) together with the common one (CIE) that it refers to.
struct unwind_entry {
	const struct unwind_section *section;
	struct unwind_range range;
	struct cursor common_program, program;
	uint64_t code_factor, return_register;
	int64_t data_factor;
	uint8_t pointer_encoding;
	bool has_augmentation, is_signal_frame;
};

bool unwind_entry_find(const struct unwind_tables *tables, uint64_t elf_address, struct unwind_entry *entry);

// Reads an address in one of the DW_EH_PE encodings from a cursor over `section`. An unknown one is an overrun.
uint64_t unwind_read_pointer(const struct unwind_section *section, struct cursor *cursor, uint8_t encoding);
