// Walks a stack by its .eh_frame tables. Freestanding and signal-safe: it allocates nothing, and reads only the memory
// that it is handed.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Enough for the general registers of x86-64 (17 with the return address) and of AArch64 (32).
enum {
	UNWIND_REGISTER_COUNT = 32
};

struct unwind_registers {
	uint64_t pc;
	bool pc_is_return_address;              // As opposed to an interrupted instruction.
	uint32_t known;                         // A bit for each of `values`.
	uint64_t values[UNWIND_REGISTER_COUNT]; // By DWARF number; the stack pointer must be known.
};
