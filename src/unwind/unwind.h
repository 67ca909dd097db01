// Walks a stack by its .eh_frame tables. Freestanding and signal-safe: it allocates nothing, and reads only the memory
// that it is handed. Either machine's stacks can be walked on any host.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum unwind_machine {
	UNWIND_X86_64,
	UNWIND_AARCH64,
#ifdef __aarch64__
	UNWIND_HOST = UNWIND_AARCH64,
#else
	UNWIND_HOST = UNWIND_X86_64,
#endif
};

enum {
	// Enough for the general registers of x86-64 (17 with the return address) and of AArch64 (32).
	UNWIND_REGISTER_COUNT = 32,
	// DWARF's numbers.
	UNWIND_X86_64_FP = 6,
	UNWIND_X86_64_SP = 7,
	UNWIND_X86_64_RA = 16,
	UNWIND_AARCH64_FP = 29,
	UNWIND_AARCH64_RA = 30,
	UNWIND_AARCH64_SP = 31,
};

static inline unsigned unwind_stack_pointer(enum unwind_machine machine)
{
	return machine == UNWIND_X86_64 ? UNWIND_X86_64_SP : UNWIND_AARCH64_SP;
}

static inline unsigned unwind_frame_pointer(enum unwind_machine machine)
{
	return machine == UNWIND_X86_64 ? UNWIND_X86_64_FP : UNWIND_AARCH64_FP;
}

// Those that a call leaves as they were: rbx, rbp and r12 to r15; x19 to x29.
static inline uint32_t unwind_preserved_registers(enum unwind_machine machine)
{
	return machine == UNWIND_X86_64 ? 0xf048 : 0x3ff80000;
}

struct unwind_registers {
	uint64_t pc;
	bool pc_is_return_address;              // As opposed to an interrupted instruction.
	uint32_t known;                         // A bit for each of `values`.
	uint64_t values[UNWIND_REGISTER_COUNT]; // By DWARF number; the stack pointer must be known.
};

// What to ask perf for in `sample_regs_user`. A sample then holds one word for each bit.
uint64_t unwind_perf_mask(enum unwind_machine machine);
void unwind_registers_from_perf(struct unwind_registers *registers, enum unwind_machine machine, const uint64_t *words);

// One module's tables. See unwind/tables.h, and binary_unwind_tables() for those of a file.
struct unwind_tables;

// What lies at a live address.
struct unwind_code {
	const struct unwind_tables
		*tables; // NULL where there are none, as in generated code: frame pointers are tried.
	uint64_t elf_address;
	uint32_t tag; // Anything; it is cached and comes back with the frame. The recorder keeps its frame number here.
	bool is_trampoline; // Without tables, and with one word between its return address and its callee's.
};

// Remembers each address's rules and tag, so that a frame costs no search. All zeros is an empty cache. It is large
// (2 MB, touched only as it fills), and serves one walk at a time.
enum {
	UNWIND_CACHE_ENTRIES = 1 << 15
};
struct unwind_cache {
	_Alignas(8) unsigned char entries[UNWIND_CACHE_ENTRIES][64];
};

// A stretch of code that may lie at another address in another process.
struct unwind_span {
	uint64_t start, end, bias_bytes; // The bias is a live address less its ELF address.
	uint32_t cache_key;              // The same wherever this code is mapped.
};

// Everything that a walk may look at.
struct unwind_world {
	enum unwind_machine machine;
	// Fills in `code`, which starts as zeros. False if no code is mapped there: the walk is then cut.
	// Called only for addresses that are not in the cache.
	bool (*locate)(void *context, uint64_t live_address, struct unwind_code *code);
	void *context;
	struct unwind_cache *cache; // May be NULL.
	uint32_t cache_key;         // Names the address space; take a new one when code in it is unmapped or replaced.
	const void *stack;          // A copy of the stack that starts at the stack pointer, or the stack itself.
	size_t stack_bytes;
	// May be NULL. With it, address spaces share the cache's entries and need no `cache_key`. False as for
	// `locate`.
	bool (*find_span)(void *context, uint64_t live_address, struct unwind_span *span);
};

struct unwind_frame {
	uint64_t live_address; // The instruction; for a caller, the return address less one.
	uint64_t cfa;          // The stack pointer before the call that made this frame, or 0 if unknown.
	uint32_t tag;
};

// Writes the frames, innermost first, and returns how many. That is 0 if `locate` refuses even the first address.
// `is_whole` says whether the last is the thread's outermost frame; if not, the walk was cut.
size_t unwind_stack(const struct unwind_world *world, const struct unwind_registers *registers,
		    struct unwind_frame *frames, size_t max_frames, bool *is_whole);

// The same, a frame at a time, for those who want each frame's registers.
struct unwind_walk {
	const struct unwind_world *world;
	struct unwind_registers registers; // Those of the frame that the next step returns.
	struct unwind_span span;           // That of the last frame.
	uint64_t stack_address;
	bool has_ended, is_whole, followed_frame_pointer;
};
void unwind_walk_init(struct unwind_walk *walk, const struct unwind_world *world,
		      const struct unwind_registers *registers);
// False when there are no more frames.
bool unwind_walk_step(struct unwind_walk *walk, struct unwind_frame *frame);
