// DWARF expressions as call frame information uses them, and the two things that they read. Private to the unwinder.
#pragma once

#include "unwind/tables.h"

static inline bool unwind_read_register(const struct unwind_registers *registers, uint64_t number, uint64_t *value)
{
	if (number >= UNWIND_REGISTER_COUNT || !(registers->known >> number & 1))
		return false;
	*value = registers->values[number];
	return true;
}

static inline bool unwind_read_stack(const struct unwind_walk *walk, uint64_t live_address, uint64_t *value)
{
	uint64_t offset_bytes = live_address - walk->stack_address;
	if (offset_bytes >= walk->world->stack_bytes || walk->world->stack_bytes - offset_bytes < sizeof *value)
		return false;
	__builtin_memcpy(value, (const uint8_t *)walk->world->stack + offset_bytes, sizeof *value);
	return true;
}

// Evaluates the expression, led by its length, at `offset_bytes` of the section. `cfa` is pushed first, unless NULL.
bool unwind_evaluate(const struct unwind_walk *walk, const struct unwind_section *section, size_t offset_bytes,
		     const uint64_t *cfa, uint64_t *result);
