// The input is a DWARF location expression as libdw decodes it: for each operation a byte, and two signed operands.
#include "symbols/watch/location.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_OPERATIONS = 64,
	OPERATION_BYTES = 3,
};

static bool read_memory(void *context, uint64_t live_address, void *bytes, size_t size_bytes)
{
	(void)context;
	memset(bytes, (int)live_address, size_bytes);
	return live_address % 7 != 0;
}

static enum presence ask(void *context, int question, uint64_t subject, uint64_t *value)
{
	(void)context;
	*value = subject << 60 | (unsigned)question;
	return (enum presence)(subject % PRESENCE_COUNT);
}

// Those that refer to other parts of the DWARF need a real file.
static bool stands_alone(uint8_t atom)
{
	return atom <= DW_OP_stack_value && atom != DW_OP_implicit_value;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	Dwarf_Op operations[MAX_OPERATIONS];
	struct location_source source = { .operations = operations };
	for (size_t at = 0; at + OPERATION_BYTES <= size_bytes && source.count < MAX_OPERATIONS; at += OPERATION_BYTES)
		if (stands_alone(data[at]))
			operations[source.count++] = (Dwarf_Op){ data[at], (Dwarf_Word)(int8_t)data[at + 1],
								 (Dwarf_Word)(int8_t)data[at + 2], at };
	struct location_world world = { .memory.read = read_memory, .ask = ask };
	struct location location;
	location_evaluate(&location, &source, &world);
	for (uint64_t size_bits = 1; size_bits <= 64; size_bits += 21) {
		uint64_t bits;
		if (location_read(&location, world.memory, 3 * size_bits, size_bits, &bits) == PRESENCE_KNOWN &&
		    bits != bits_extended(bits, size_bits, false))
			abort();
	}
	return 0;
}
