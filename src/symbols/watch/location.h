// DWARF's location descriptions: where the bits of a variable are, at one moment.
#pragma once

#include "symbols/watch/watch.h"

#include <elfutils/libdw.h>

// What DWARF says of a variable at one address. With neither operations nor a constant, it is optimised away.
struct location_source {
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;
	bool is_constant, is_unreadable;
	bool is_listed;     // It is one entry of a list.
	bool outlasts_call; // The entry also covers the next address, and the compiler is exact about that.
};

struct location_source location_source_at(Dwarf_Die *die, unsigned attribute, uint64_t elf_address);

// All that an expression may look at. Without `ask`, nothing that it would answer is within reach.
struct location_world {
	struct watch_memory memory;
	uint64_t bias_bytes;
	enum presence (*ask)(void *context, int question, uint64_t subject, uint64_t *value);
	void *context;
};

enum location_question {
	ASK_REGISTER,       // By its number.
	ASK_ENTRY_REGISTER, // What it held when the function was called.
	ASK_PARAMETER,      // One that was compiled out, by the place of its entry in memory.
	ASK_FRAME_BASE,
	ASK_CFA,
};

enum piece_kind {
	PIECE_NUMBER,
	PIECE_IN_MEMORY,
	PIECE_BYTES,
};

struct piece {
	enum presence presence;
	enum piece_kind kind;
	uint64_t value; // The number, the address, or how many bytes there are.
	const uint8_t *bytes;
	uint64_t skipped_bits, size_bits;
};

enum {
	LOCATION_MAX_PIECES = 16
};

struct location {
	struct piece pieces[LOCATION_MAX_PIECES];
	size_t count;
	enum presence rest; // Of whatever the pieces do not cover.
};

void location_evaluate(struct location *location, const struct location_source *source,
		       const struct location_world *world);

// For an expression that gives one address or number, or names the register that holds it.
enum presence location_number(const struct location_source *source, const struct location_world *world,
			      uint64_t *number);

// Up to 64 bits of the variable.
enum presence location_read(const struct location *location, struct watch_memory memory, uint64_t offset_bits,
			    uint64_t size_bits, uint64_t *bits);

// The low bits of a number as a signed or unsigned one of 64.
static inline uint64_t bits_extended(uint64_t bits, uint64_t size_bits, bool is_signed)
{
	if (!size_bits || size_bits >= 64)
		return bits;
	uint64_t sign = UINT64_C(1) << (size_bits - 1);
	bits &= 2 * sign - 1;
	return is_signed ? (bits ^ sign) - sign : bits;
}
