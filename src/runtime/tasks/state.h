// What each thread keeps about the tasks that it runs.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The state of one task that has begun. Whoever begins the next one keeps it meanwhile.
enum task_flag {
	TASK_IN_TEAM = 1 << 0,   // Beneath a recorded parallel region, with no unrecorded one in between.
	TASK_IS_ALONE = 1 << 1,  // That region has one thread.
	TASK_IS_FORKED = 1 << 2, // Beneath a forked task, where stacks are deep and varied.
	TASK_IS_COUNTED = 1 << 3,
	TASK_IS_FINAL = 1 << 4, // Whatever it forks runs at once.
	TASK_INHERITED = TASK_IN_TEAM | TASK_IS_ALONE | TASK_IS_FORKED | TASK_IS_COUNTED | TASK_IS_FINAL,

	TASK_IS_RECORDED = 1 << 5,
	TASK_HAS_CHILDREN = 1 << 6, // Since it last waited for them.
	TASK_HAS_COUNTED = 1 << 7,  // And has said that some are only counted.
	TASK_IN_CONSTRUCT = 1 << 8, // In a chunk, a share or a single.
	TASK_IN_CHUNK = 1 << 9,
	TASK_IS_SYNCING = 1 << 10,
	TASK_FLAG_BITS = 11,
};

enum {
	TASK_LEVELS = 24
};

// Counted tasks, or chunks, that followed each other closely and become one record.
struct task_run {
	uint64_t first_ticks, last_ticks;
	uint32_t count;
	uint32_t nested; // Of those, how many ran inside others.
};

struct task_thread {
	uint16_t state;
	bool is_worker;       // It has begun a task from outside any other, and any wait.
	bool has_fixed_team;  // The next region names its number of threads.
	uint32_t last_number; // For ids.
	uint64_t region;
	uint64_t budget_ticks, small_budget_ticks;
	struct {
		uint64_t begun_ticks : 63;
		bool was_small : 1; // The last task at this depth.
	} levels[TASK_LEVELS];
	uint32_t depth;
	uint32_t nested;      // Tasks that have begun inside the outermost counted one.
	uint64_t sibling_key; // Of the last fork, which came after `siblings` like it.
	uint32_t siblings;
	struct task_run counted, chunks;
	uint64_t pieces, last_pieces; // Of the chunks, and of the last of them.
	uint64_t loop_site, loop_stride;
	const struct provider *gomp, *kmp, *tbb; // The copy of each runtime that it used last.
	uint64_t ompt_task;                      // What OMPT holds for the current task.
	const struct tbb_scope *tbb_scope;       // The innermost.
	uint32_t lock_wait;                      // The number of the wait, while at a lock under OMPT.
};
