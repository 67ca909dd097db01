// Completes the stacks that were cut short, by --stack-depth or by the size of the copy.
//
// A cut stack is laid over the other stacks of the trace where they share its outermost frames, takes the caller that
// they have there, and so on outwards. Two things keep that from being a guess. A frame's depth in bytes must agree
// too, which tells most paths to one function apart. And where several callers remain, the stacks just before and after
// it in its thread decide, as far as that caller is seen to stay the same over such a time. The stack stays cut at the
// frame where the chance that all of it is right has become too small.
#pragma once

#include "load/trace_code.h"

enum sighting_kind {
	SIGHTING_SAMPLE,
	SIGHTING_WAIT,
	SIGHTING_OVERFLOW,
	SIGHTING_ANCHOR,
};

struct stack_sighting {
	int64_t time_ns;
	uint64_t base; // As in the record.
	uint32_t thread, stack;
	uint32_t index; // In the thread's samples, events or overflows.
	uint8_t kind;
};

typedef VEC(struct stack_sighting) sighting_vec;

// Notes a `sample`, `wait`, `overflow` or `anchor` record, just after it was added to its thread.
void fragments_add(sighting_vec *sightings, struct trace_code *code, uint32_t thread, const struct record *record);

// Gives the samples and waits their completed stacks, as new ones of the trace. The frames must have their symbols.
void fragments_complete(sighting_vec *sightings, struct trace_code *code);
