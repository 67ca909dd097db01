// What each thread is doing at each moment, as far as frames tell things apart.
#pragma once

#include "analysis/frames/frames.h"

// What a frame's description says of a thread.
struct posture {
	enum state state;
	enum call call;  // When waiting.
	uint32_t family; // Of its lock or barrier. Naming every idle thread's queue would bury them.
	uint32_t region; // The innermost.
};

struct activity {
	uint32_t posture;
	uint64_t terms; // A bit for each term of the condition that the thread is in.
};

// A thread goes from one activity to another. Activity 0 is that of a thread that has not begun or has ended.
struct turn {
	int64_t time_ns;
	uint32_t from, to;
};

struct activities {
	VEC(struct posture) postures; // Entry 0 is empty, as is activity 0.
	VEC(struct activity) items;
	VEC(struct turn) turns; // Of all threads, in time order.
};

// There are at most FRAMES_MAX_TERMS.
void activities_init(struct activities *activities, const struct model *model, const struct frames_term *terms,
		     size_t term_count);
void activities_deinit(struct activities *activities);
