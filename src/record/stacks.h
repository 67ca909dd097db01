// Numbers the unwound stacks, and completes those that were cut short.
//
// A function's frame at one stack address is nearly always reached by the same callers. So each whole stack teaches
// who called each of its functions at that address, and a cut stack borrows the callers of its outermost function.
// A function that was seen there with two different chains of callers is never completed again. Threads that run the
// same code have their frames at the same offset in a page, which lets them learn from each other.
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "record/sink.h"

#include <stdbool.h>

enum {
	STACKS_MAX_FRAMES = 512
};

struct stack_frame {
	uint32_t frame, function;
	uint64_t cfa; // 0 if unknown.
};

struct stacks {
	struct sink sink;
	struct map ids;
	uint32_t count;
};

// What the stacks of one address space have taught. All zeros is nothing.
struct stack_lessons {
	struct map callers;
	VEC(struct lesson) pending; // Most processes of a build end before any is needed.
	// The last whole stack, outermost first. The next mostly begins alike, and that part needs no look-ups.
	VEC(struct known_frame) last;
};

void stacks_deinit(struct stacks *stacks);
void stack_lessons_deinit(struct stack_lessons *lessons);

// The number of a stack of up to STACKS_MAX_FRAMES, innermost first; 0 if there are none. `lessons` may be NULL.
uint32_t stacks_intern(struct stacks *stacks, struct stack_lessons *lessons, const struct stack_frame *frames,
		       size_t count, bool is_whole);
