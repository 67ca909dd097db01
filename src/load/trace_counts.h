// A trace's exact counts. A record that names a context which is not defined is passed over, with a warning.
#pragma once

#include "load/trace_code.h"

// All zeros is an empty one.
struct trace_counts {
	struct map numbers; // An id to its context.
	u32_vec entries;    // For each context, the trace's frame of its entry.
	struct map blocks;  // By the trace's frame: how often it ran.
	struct map indirect_sites;
	size_t strays;
};

void trace_counts_deinit(struct trace_counts *counts);

// `thread` is the model's number for the record's.
void trace_counts_add_context(struct trace_counts *counts, struct model *model, const struct record_context *record,
			      uint32_t thread);

void trace_counts_add_call(struct trace_counts *counts, struct thread *thread, const struct record *record);

// Takes any other record of counts.
void trace_counts_add(struct trace_counts *counts, struct model *model, const struct record *record);

// Once the code has its names: turns the trace's frames into the model's.
void trace_counts_settle(struct trace_counts *counts, struct trace_code *code);

// Once the threads have their lives: nests their timed calls, and cuts them to the kept part.
void settle_timed_calls(struct model *model);
