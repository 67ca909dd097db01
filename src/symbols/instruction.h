// As much of a machine instruction as it takes to recognise a spinning loop, an atomic operation or a PLT entry.
#pragma once

#include "symbols/image.h"

enum effect {
	EFFECT_OTHER,   // Anything that is not listed below: stores and calls among them.
	EFFECT_COMPUTE, // Plain loads, comparisons and simple arithmetic, which change only registers.
	EFFECT_PAUSE,
	EFFECT_ATOMIC,
	EFFECT_JUMP,
	EFFECT_BRANCH, // A conditional jump.
};

struct instruction {
	unsigned size_bytes; // 0 if it is not valid.
	enum effect effect;
	bool loads;
	uint32_t read, written; // A bit for each general register.
	uint64_t target;        // Of a jump or branch.
	uint64_t slot;          // Where x86-64's `jmp *slot(%rip)` finds its target.
};

struct instruction instruction_decode_x86_64(struct cursor code, uint64_t elf_address);
struct instruction instruction_decode_aarch64(struct cursor code, uint64_t elf_address);
uint64_t instruction_stub_slot_aarch64(struct cursor stub, uint64_t elf_address);

struct instruction instruction_at(const struct binary *binary, uint64_t elf_address);

// The target of the direct call whose last byte is at the address, or 0. On x86-64 other bytes may look like one.
uint64_t instruction_call_target(const struct binary *binary, uint64_t elf_address);

// The slot of the GOT through which an entry of the PLT jumps, or 0.
uint64_t instruction_stub_slot(const struct binary *binary, uint64_t elf_address, uint64_t size_bytes);
