// What the two halves of the tracker share: tracker_threads.c and tracker_code.c.
#pragma once

#include "record/space.h"
#include "record/stacks.h"
#include "record/tracker_owner.h"
#include "record/values.h"

// A thread, or a space that lost its last one.
struct ending {
	int64_t time_ns;
	uint32_t thread, space;
};

// A busy program asks for the frames of a few call sites millions of times.
enum {
	RECENT_FRAME_BITS = 10
};
struct recent_frame {
	uint64_t live_address;
	uint32_t space, frame;
};

struct tracker {
	struct sink sink;
	int64_t origin_ns;

	struct map threads;   // By number, to a struct thread.
	struct map by_tid;    // To the number of the last thread that had the id.
	struct map processes; // By pid while any thread lives, to its space.
	uint32_t thread_count, launched_thread;
	const char *launched_command; // Until its exec.
	size_t live_count;
	VEC(struct ending) endings;
	// The time on a core that has ended, and the number of threads on one with the sum of the times they came on.
	int64_t cpu_ns, on_count, on_since_sum_ns;

	struct map spaces; // By number, to a struct space.
	uint32_t space_count, object_count;
	struct modules modules;
	struct stacks stacks;
	struct unwind_cache *unwind_cache;
	struct recent_frame recent_frames[1 << RECENT_FRAME_BITS];
	struct unwind_frame walked[STACKS_MAX_FRAMES]; // By the last unwinding.
	size_t stack_depth;
	struct values *values;
	VEC(struct values_frame) valued;
};

// NULL if it is unknown or forgotten.
static inline struct space *tracker_find_space(const struct tracker *tracker, uint32_t number)
{
	return (struct space *)map_get(&tracker->spaces, number, 0);
}
