// Records the variables of chosen functions. Arguments and locals come from the copies of the stack that are unwound
// anyway; globals are read from the process's memory, now and then. Each module's DWARF is read on a thread of its own,
// so that the buffers go on being drained, and the stacks that need it wait meanwhile.
#pragma once

#include "base/string_set.h"
#include "record/space.h"
#include "symbols/watch/watch.h"

struct values;

// The patterns and the folders must last as long as the result.
struct values *values_create(struct sink sink, const char *const *patterns, size_t pattern_count,
			     const char *const *folders, size_t folder_count);
void values_destroy(struct values *values); // Accepts NULL.

// For each module that is mapped.
void values_add_module(struct values *values, const struct module *module);

struct values_frame {
	const struct module *module; // May be NULL.
	struct watch_frame frame;    // Without its watch.
};

struct values_stack {
	uint32_t thread;
	int64_t time_ns;
	bool is_waiting;
	const struct values_frame *frames; // Innermost first.
	size_t frame_count;
	const void *bytes; // From the first frame's stack pointer on.
	size_t size_bytes;
};

// Returns whether it holds a chosen function, or may do.
bool values_read_stack(struct values *values, const struct values_stack *stack);

// Reads the stacks that were waiting. Returns whether the globals are due.
bool values_advance(struct values *values, int64_t time_ns);

// Reads the globals through a live thread of the space. They are only held: the process may have replaced its code.
void values_read_globals(struct values *values, const struct space *space, uint32_t space_number, uint32_t thread,
			 int32_t tid, int64_t time_ns);
// Once everything up to then has been drained: writes those that are still known to be what they were taken for.
void values_confirm_globals(struct values *values, struct tracker *tracker);

// Waits for the threads, reads what is left, and adds to `remarks` what was asked for in vain.
void values_finish(struct values *values, struct string_set *remarks);
