// The tasks of OpenMP and oneTBB, as a graph that belongs to the program and not to one schedule. Each list is
// numbered from 1.
#pragma once

#include "base/vec.h"
#include "format/records.h"

#include <stdbool.h>

enum {
	MAX_TEAM_SIZE = 4096
};

// Threads that share tasks: those beneath one thread's parallel regions, or oneTBB's in one process.
struct task_team {
	int64_t from_ns, to_ns; // Its first and its last task.
	uint32_t root;          // The thread that first gave it work.
	uint32_t size;          // With one such thread.
	bool is_openmp;
	bool is_unfinished; // The recording ends while a root waits for it.
};

// A place in the program that makes tasks.
struct task_site {
	uint32_t stack;  // Of one frame; 0 if the fork was not recorded.
	uint32_t parent; // The site of the task that first came here, or 0.
};

// A task, a chunk of a loop, a member's own code between two barriers (TASK_SHARE), or a root: all that a thread of
// the program's own does outside tasks.
struct task {
	uint32_t parent, site;
	uint32_t stack;   // Where it was forked, with the callers of that.
	uint32_t regions; // Those that were open there.
	uint32_t count;   // Of the tasks or chunks that it stands for.
	uint32_t pieces;  // How many threads could share it; 0 for any number.
	uint32_t loop;    // For a share that is taken to be part of a static loop.
	uint32_t limit;   // The threads that its parallel region had; 0 for its team's.
	uint8_t kind;
	bool is_root;
	bool is_fixed;    // The program chose that number of threads itself.
	bool has_waited;  // For other tasks.
	bool hides_tasks; // Some that it forked were too many to record, and count as its pieces.
};

// A task's work from one fork or wait to the next. It needs only strands with lower numbers.
struct strand {
	int64_t to_ns;
	uint32_t task;   // 0 for a junction, which only gathers others.
	uint32_t thread; // 0 for a junction, or if it lies outside the model's time.
	uint32_t team;   // In a root: the one that it has just waited for, or 0.
	uint32_t site;   // Whose overhead it bears: that of the fork before it, or else its task's.
	uint32_t first_need, need_count;
};

// The shares of one static loop, in the order of their iterations.
struct static_loop {
	uint32_t first_share, share_count;
	uint64_t iterations; // 0 if unknown.
	bool has_company;    // Chunks, singles or tasks ran between the same two barriers.
};

// A region that the program marked, and all those of `outer`.
struct open_region {
	uint32_t outer, label;
};

struct tasks {
	VEC(struct task_team) teams;
	VEC(struct task_site) sites;
	VEC(struct task) items;
	VEC(struct strand) strands;
	VEC(struct static_loop) loops;
	VEC(struct open_region) regions;
	u32_vec needs, shares;     // Strands; numbered from 0.
	uint32_t concurrent_teams; // The most that shared the machine.
};

void tasks_init(struct tasks *tasks);
void tasks_deinit(struct tasks *tasks);

static inline bool has_tasks(const struct tasks *tasks)
{
	return tasks->teams.count > 1;
}

static inline const struct task *strand_task(const struct tasks *tasks, uint32_t strand)
{
	return &tasks->items.items[tasks->strands.items[strand].task];
}

static inline bool is_task_call(enum call call)
{
	return call == CALL_TASKS || call == CALL_TEAM || call == CALL_NO_TASK;
}
