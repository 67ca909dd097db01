// Decides which forks are only counted: those of a long row at one site; those of small tasks, once there are many;
// and all those of a thread that keeps forking more than one task in two microseconds.
#pragma once

#include "runtime/tasks/tasks.h"

#pragma GCC visibility push(hidden)

// Around each forked task that is recorded, and each outermost counted one. The second returns when it began.
void thrift_begin(struct task_thread *tasks, uint64_t now);
uint64_t thrift_end(struct task_thread *tasks, uint64_t now);
uint64_t thrift_begun_ticks(const struct task_thread *tasks);

// Whether the fork is one of a long row of like ones. Now and then, it has the row announced again.
bool thrift_is_in_row(struct task_thread *tasks, const struct fork *fork);

// Whether the current task's fork can be recorded. It counts against the thread either way.
bool thrift_allows(struct task_thread *tasks, uint64_t now);
// The same for a fork that is known to be counted.
void thrift_charge(struct task_thread *tasks);

#pragma GCC visibility pop
