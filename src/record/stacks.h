// Numbers the unwound stacks. Each entry says how far its frame lies below its caller's, so that the loader can tell
// where in a whole stack a cut one belongs (see load/fragments/fragments.h).
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "record/sink.h"

#include <stdbool.h>

enum {
	STACKS_MAX_FRAMES = 512
};

struct stack_frame {
	uint32_t frame;
	uint64_t cfa; // 0 if unknown.
};

struct stacks {
	struct sink sink;
	struct map ids;
	uint32_t count;
	// The last stack, outermost first. The next mostly begins alike, and that part needs no look-ups.
	VEC(struct record_stack) last;
};

void stacks_deinit(struct stacks *stacks);

// The number of a stack of up to STACKS_MAX_FRAMES, innermost first; 0 if there are none.
uint32_t stacks_intern(struct stacks *stacks, const struct stack_frame *frames, size_t count, bool is_whole);
