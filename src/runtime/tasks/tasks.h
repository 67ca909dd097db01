// Records tasks, for any runtime that has them. None of these may be called with the thread entered.
//
// Some tasks are only counted (see thrift.h). Short ones that one thread runs back to back become one record.
#pragma once

#include "runtime/thread.h"

#pragma GCC visibility push(hidden)

static inline bool tasks_are(enum task_flag flags)
{
	return this_thread.tasks.state & flags;
}

// Whether it is the runtime that runs, looking for a task.
static inline bool tasks_are_awaited(void)
{
	return this_thread.tasks.state ? tasks_are(TASK_IS_SYNCING) : this_thread.tasks.is_worker;
}

// Whether the constructs of OpenMP are recorded here.
static inline bool tasks_in_team(void)
{
	return (this_thread.tasks.state & (TASK_IN_TEAM | TASK_IS_COUNTED)) == TASK_IN_TEAM;
}

struct fork {
	enum task_kind kind;
	uint64_t id; // 0 for a new one.
	uint64_t site, function;
	uint64_t group, size, grain;
	bool is_bound;
	bool is_needed; // It is not to be merely counted for being one of too many.
};

// Returns the id, of up to 48 bits, or 0 for a task that is only counted.
uint64_t tasks_fork(struct fork fork);
void tasks_depend(const void *address, bool writes);

// These make a task the current one, and return the state of the one before. With no id it is a counted one.
unsigned tasks_begin(uint64_t id, unsigned state, uint64_t size);
unsigned tasks_begin_member(uint64_t region, uint32_t index, uint32_t size);
// For a task or a region that runs at once and is recorded as part of its parent.
unsigned tasks_begin_unrecorded(unsigned state);
void tasks_end(unsigned outer_state, bool is_suspended);

// The second does nothing unless the first was recorded.
void tasks_sync(enum sync what, uint64_t group, uint64_t site);
void tasks_synced(void);

// A member begins a share or a single, which lasts until it ends it, begins another, or comes to a barrier.
void tasks_begin_construct(enum task_kind kind, uint64_t site, uint64_t size);
void tasks_end_construct(void);

// Iterations of the member's next loop are handed out in multiples of `stride`, in the units of its index.
void tasks_begin_loop(uint64_t site, uint64_t stride);
// It has been handed a chunk that covers `length` of those units or, with 0, told that there is no more.
void tasks_next_chunk(uint64_t length);

// Says, once, that something cannot be recorded.
void tasks_note(enum event_note note);

#pragma GCC visibility pop
