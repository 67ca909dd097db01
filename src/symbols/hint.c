// Tells spinning and atomic operations from other work, by the instructions around a sampled address.
#include "symbols/instruction.h"

#include <string.h>

enum {
	MAX_LOOP_INSTRUCTIONS = 12,
	MAX_PLAIN_INSTRUCTIONS = 6,
	MAX_VISITS = 128,
	// x86-64 can be decoded only forwards, but from any byte it falls into step within a few instructions.
	RUN_UP_BYTES = 32,
	LONG_RUN_UP_BYTES = 256,
};

// A search of the short paths that lead from an address back to it.
struct loops {
	const struct binary *binary;
	uint64_t origin;
	struct instruction path[MAX_LOOP_INSTRUCTIONS];
	unsigned visits;
	bool spins, works;
};

// Whether a register's value depends on what it held a round before, as a counter's or a list pointer's does.
static bool carries_state(const struct instruction *loop, size_t count)
{
	uint32_t changing = 0;
	for (size_t i = 0; i < count; i++)
		changing |= loop[i].written;
	// The search entered the loop anywhere, so the first round may read what the second shows to be loaded afresh.
	for (size_t i = 0; i < 2 * count; i++) {
		const struct instruction *instruction = &loop[i % count];
		if (!(instruction->read & changing))
			changing &= ~instruction->written;
		else
			changing |= instruction->written;
	}
	return changing;
}

// Without a pause, only the plainest shape counts. A path through many branches is mostly one that never happens.
static void judge_loop(struct loops *loops, size_t count, unsigned jumps_taken)
{
	bool pauses = false;
	bool loads = false;
	unsigned branches = 0;
	for (size_t i = 0; i < count; i++) {
		pauses |= loops->path[i].effect == EFFECT_PAUSE;
		loads |= loops->path[i].loads;
		branches += loops->path[i].effect == EFFECT_BRANCH;
	}
	if (!pauses && carries_state(loops->path, count))
		loops->works = true;
	else if (pauses || (loads && jumps_taken == 1 && branches <= 2 && count <= MAX_PLAIN_INSTRUCTIONS))
		loops->spins = true;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than a loop is long.
static void follow(struct loops *loops, uint64_t elf_address, size_t count, unsigned jumps_taken)
{
	if (count && elf_address == loops->origin) {
		judge_loop(loops, count, jumps_taken);
		return;
	}
	if (count == MAX_LOOP_INSTRUCTIONS || loops->visits++ >= MAX_VISITS)
		return;
	struct instruction instruction = instruction_at(loops->binary, elf_address);
	if (instruction.effect == EFFECT_OTHER || instruction.effect == EFFECT_ATOMIC)
		return;
	loops->path[count] = instruction;
	if (instruction.effect == EFFECT_JUMP || instruction.effect == EFFECT_BRANCH)
		follow(loops, instruction.target, count + 1, jumps_taken + 1);
	if (instruction.effect != EFFECT_JUMP)
		follow(loops, elf_address + instruction.size_bytes, count + 1, jumps_taken);
}

static enum effect decode_up_to(const struct binary *binary, uint64_t elf_address, uint64_t behind_bytes)
{
	while (behind_bytes) {
		struct instruction instruction = instruction_at(binary, elf_address - behind_bytes);
		if (instruction.size_bytes >= behind_bytes)
			return instruction.size_bytes == behind_bytes ? instruction.effect : EFFECT_OTHER;
		behind_bytes -= instruction.size_bytes ? instruction.size_bytes : 1;
	}
	return EFFECT_OTHER;
}

static enum effect effect_before(const struct binary *binary, uint64_t elf_address)
{
	if (binary->header.e_machine != EM_X86_64)
		return decode_up_to(binary, elf_address, 4);
	enum effect effect = decode_up_to(binary, elf_address, RUN_UP_BYTES);
	bool needs_proof = effect == EFFECT_ATOMIC || effect == EFFECT_PAUSE;
	return needs_proof ? decode_up_to(binary, elf_address, LONG_RUN_UP_BYTES) : effect;
}

enum hint binary_hint(const struct binary *binary, uint64_t elf_address)
{
	// Its clock has a loop that waits for the kernel's update, and that almost never goes round.
	if (strcmp(binary->path, VDSO_PATH) == 0)
		return HINT_NONE;
	// An interrupt waits for a slow instruction to finish, so its samples land on the next one. AArch64's isb also
	// orders clock readings, so there a pause counts only within a loop.
	enum effect before = effect_before(binary, elf_address);
	if (before == EFFECT_ATOMIC)
		return HINT_ATOMIC;
	if (before == EFFECT_PAUSE && binary->header.e_machine == EM_X86_64)
		return HINT_SPIN;
	struct loops loops = { .binary = binary, .origin = elf_address };
	follow(&loops, elf_address, 0, 0);
	return loops.spins && !loops.works ? HINT_SPIN : HINT_NONE;
}
