// A part of the program that a question names: "deflate", "line:cart.c:212", "lock:cart_mutex", "process:cc1".
#pragma once

#include "base/error.h"
#include "model/model.h"

// Time is in the target when its stack, its thread or its context is. Whichever of these is not used is NULL or 0.
struct target {
	bool *stacks;    // By stack: some frame of it is in the target.
	bool *threads;   // By thread.
	uint32_t family; // A region, or a family of locks.
};

// An unknown or ambiguous name is an error that lists the nearest; there is then nothing to deinit.
struct error *target_init(struct target *target, const struct model *model, const char *text);
void target_deinit(struct target *target);

// Whether the first `end_length` bytes of `end` are the last whole parts of the path.
bool path_ends_with(const char *path, const char *end, size_t end_length);

static inline bool target_has(const struct target *target, const struct model *model, uint32_t stack, uint32_t context)
{
	return (target->stacks && target->stacks[stack]) ||
	       (target->family && context_has(model, context, target->family));
}
