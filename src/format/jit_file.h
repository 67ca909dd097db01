// The files that a JVM leaves for `taut jit`, named after its pid: HotSpot's log of compilations, and the file in which
// the agent adds what that lacks. The agent's is a row of entries, each with a body.
#pragma once

#include <stdint.h>

#define JIT_LOG_PREFIX "pid" // Part of what HotSpot makes of %p.
#define JIT_LOG_SUFFIX ".xml"
#define JIT_FILE_SUFFIX ".code"

enum jit_entry_kind {
	JIT_INTERPRETER, // It lies at `address`, and is `number` bytes long.
	JIT_CODE,        // `number` bytes of it, as they are at `address`; then its places, in order.
	JIT_OBJECT, // One of `number` bytes, made at the jvm_site() `address`. Body: the sampling interval, and its
		    // type.
};

struct jit_entry {
	uint32_t kind, body_bytes;
	int64_t monotonic_ns;
	uint64_t address, number;
};

// The code before `offset`, back to the place before, belongs to this jvm_site().
struct jit_place {
	uint64_t offset, site;
};
