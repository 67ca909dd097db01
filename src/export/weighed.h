// Stacks with whole weights, a thread at a time, for the formats that are profiles.
#pragma once

#include "export/export.h"

struct weighed_stack {
	uint32_t stack; // 0 for time whose stack is unknown.
	int64_t weight;
};

struct weighed_part {
	const struct thread *thread; // NULL where there are none, and for the rest of very many.
	const char *name;
	VEC(struct weighed_stack) stacks; // Never empty, and no weight is 0.
	int64_t total;
};

// NULL for nanoseconds. Another tool's samples are counted, as that tool would.
const char *weighed_unit(const struct export_job *job);

// The heaviest thread comes first. Unless `is_by_thread`, there is one part for all.
void weighed_parts_each(const struct export_job *job, bool is_by_thread,
			void (*take)(void *context, const struct weighed_part *part), void *context);

// Replaces `frames` with the stack's, outermost first. Stack 0 has the one frame 0.
void weighed_frames(const struct code *code, uint32_t stack, u32_vec *frames);
const char *weighed_frame_name(const struct code *code, uint32_t frame);
