// The records of a JVM's compilers, into the model. All zeros is a reading that has seen none.
#pragma once

#include "load/trace_code.h"

struct trace_jit {
	struct map compilations, barriers; // Their numbers, by id.
};

void trace_jit_deinit(struct trace_jit *reading);

// Returns whether the record was one of those.
bool trace_jit_add(struct trace_jit *reading, struct model *model, const struct record *record);

// Once the code is translated.
void trace_jit_settle(struct trace_code *code);
