// What each thread keeps for live experiments.
#pragma once

#include "format/live_board.h"

enum {
	// A segment with this many samples goes by its own; a shorter one, by those of all that are like it.
	OWN_SAMPLES = 4,
	MAX_HOLDS = 6,
	MAX_LIVE_TASKS = 16,
};

// A thread's work between two of its dealings with others.
struct live_segment {
	uint64_t site; // Where it began.
	int64_t length_ticks;
	int64_t target_ticks; // What its own samples have shown, and it has not yet earned.
	uint32_t sample_count;
	bool was_spinning;                // At its latest sample.
	live_places samples[OWN_SAMPLES]; // Of a long one, the last entry is its latest.
};

struct live_thread {
	uint32_t trial_number;
	uint32_t blocks; // Its voluntary switches, when last looked at.
	uint32_t preemptions;
	int64_t paid_ticks;  // Or excused, in this trial.
	uint64_t mark_ticks; // Its time up to here is accounted for.
	struct live_segment segment;

	uint64_t holds[MAX_HOLDS]; // The locks in a target that it holds, and the labels of its regions.
	live_places hold_places[MAX_HOLDS];
	live_places task_places[MAX_LIVE_TASKS]; // Of the forks of the tasks that it has begun, as far as they fit.
	live_places inside;                      // All of the holds', and the latest task's.
	uint8_t hold_count;
	uint16_t task_depth;

	bool is_waiting, has_ramp;
	live_places wait_places;

	uint16_t pulse;      // Its entry among the process's perf events, plus one; or 0.
	uint8_t quiet_ticks; // Of its timer, since the last pulse.
};
