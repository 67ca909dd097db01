// Turns what one JVM left for `taut jit` (see format/jit_file.h) into records.
#pragma once

#include "base/cursor.h"
#include "record/methods.h"

struct jvm_sample {
	int64_t time_ns;
	uint64_t address;
	uint32_t stack, weight_ns;
};

struct jvm {
	uint32_t pid;
	struct methods methods;
	VEC(struct jvm_sample) samples;
};

void jit_put(struct tracker *tracker, struct jvm *jvm, const char *folder);

// The same from bytes, which may be anything. A log that lacks its end is followed by those of the compilers' threads.
void jit_put_bytes(struct tracker *tracker, struct jvm *jvm, const struct cursor *logs, size_t log_count,
		   struct cursor code);
