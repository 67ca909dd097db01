// The calls of the compilers' hooks in a program that `taut cc` built.
#pragma once

#include "base/vec.h"
#include "symbols/binary.h"

enum hook_kind {
	HOOK_ENTER,
	HOOK_EXIT,
	HOOK_BLOCK,
	HOOK_KIND_COUNT
};

struct hook_call {
	uint64_t elf_address, offset_bytes; // In memory, and in the file.
	enum hook_kind kind;
	// What does nothing in its place.
	uint8_t size_bytes;
	const char *idle_bytes;
};

typedef VEC(struct hook_call) hook_call_vec;

// Appends them in the order of their addresses. False if the binary has no hooks, or has been stripped.
bool hooks_find_calls(const struct binary *binary, hook_call_vec *calls);

// Whether the call whose last byte is at the address takes its target from the program's data.
bool binary_calls_indirectly(const struct binary *binary, uint64_t elf_address);
