// What a JVM's compilers did, over the whole recording. Sites are stacks of one frame, and texts are the model's.
#pragma once

#include "base/vec.h"

#include <stdbool.h>

enum {
	TIER_PLAIN_C1 = 1, // Tiers 2 and 3 also gather a profile.
	TIER_C2 = 4,
};

struct compilation {
	int64_t from_ns, to_ns;
	int64_t retired_ns;  // 0 if it never was.
	uint32_t method;     // A site; 0 if the compilation is only mentioned.
	uint32_t tier;       // From 1 to 4.
	uint64_t size_bytes; // Of its code.
	const char *failure; // Empty if it gave code.
	bool is_osr;         // It is entered in the middle of a loop.
};

struct kept_call {
	uint32_t compilation, site;
	const char *callee, *reason;
	const char *receiver; // The commonest class, or empty.
	uint64_t count, receiver_count;
};

struct deoptimisation {
	int64_t time_ns;
	uint32_t compilation, site;
	const char *reason;
	uint64_t count;
	bool discards;
};

struct elimination {
	uint32_t compilation, site;
	const char *what; // An allocation's type, or why a lock could go.
	bool is_lock;
};

struct barrier {
	uint32_t compilation, site;
	uint64_t offset_bytes;
	const char *instruction;
	bool is_atomic;
};

// Neither compiled nor interpreted is native code, a stub or the JVM itself.
struct code_sample {
	int64_t time_ns, weight_ns;
	uint32_t stack, compilation, barrier;
	bool is_interpreted;
};

struct heap_sample {
	int64_t time_ns;
	uint32_t site;
	const char *type;
	uint64_t count, bytes;
};

// A class or a method that ran without counting its bytecodes.
struct uncounted {
	const char *name, *reason;
};

// All zeros is empty. Otherwise entry 0 of the compilations and of the barriers is.
struct jit {
	VEC(struct compilation) compilations;
	VEC(struct kept_call) kept_calls;
	VEC(struct deoptimisation) deoptimisations;
	VEC(struct elimination) eliminations;
	VEC(struct barrier) barriers;
	VEC(struct code_sample) samples; // In time order.
	VEC(struct heap_sample) heap_samples;
	VEC(struct uncounted) uncounted;
};

void jit_deinit(struct jit *jit);

static inline bool has_jit(const struct jit *jit)
{
	return jit->compilations.count || jit->samples.count;
}

// Whether its code is meant to stay, and not just to gather a profile.
static inline bool is_optimised(const struct compilation *compilation)
{
	return compilation->tier == TIER_C2 || compilation->tier == TIER_PLAIN_C1;
}
