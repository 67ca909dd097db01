// One address's rules, compiled into an entry of the cache. Private to the unwinder.
#pragma once

#include "unwind/unwind.h"

enum unwind_recipe_kind {
	RECIPE_NONE,          // A free entry.
	RECIPE_OFFSETS,       // The CFA is a register plus a constant, and registers are saved at offsets from it.
	RECIPE_GENERAL,       // Anything else that a table says: rare, and looked up again each time.
	RECIPE_FRAME_POINTER, // No table covers the address.
	RECIPE_SIGNAL_RETURN, // The stack pointer is at the frame that AArch64's kernel makes for a signal.
	RECIPE_OUTERMOST,
};

enum {
	RECIPE_MAX_SAVED = 12 // AArch64's x19 to x30.
};

struct __attribute__((may_alias)) unwind_recipe {
	uint64_t address; // Less the bias of its span.
	uint32_t cache_key, tag;
	int32_t cfa_offset_bytes;
	uint8_t kind, cfa_register, return_register, saved_count;
	union {
		struct {
			int16_t saved_offsets_bytes[RECIPE_MAX_SAVED];
			uint8_t saved_registers[RECIPE_MAX_SAVED];
		};
		struct {
			const struct unwind_tables *tables;
			uint64_t elf_address;
		};
	};
};
_Static_assert(sizeof(struct unwind_recipe) * UNWIND_CACHE_ENTRIES == sizeof(struct unwind_cache),
	       "a recipe fills one entry of the cache");

// False, and `recipe` is unchanged, if no code is mapped at the address.
bool unwind_recipe_compile(const struct unwind_world *world, uint64_t live_address, struct unwind_recipe *recipe);
