// What holds a replayed run back: what its critical path spends most of its time on.
#pragma once

#include "replay/simulation.h"

enum limit_kind {
	LIMIT_CORES,       // More threads could run than there are cores.
	LIMIT_LOCK,        // Others wait for a lock.
	LIMIT_OUTSIDE,     // A sleep, a disk, a peer that was not recorded.
	LIMIT_UNEXPLAINED, // Blocked where the runtime cannot see.
	LIMIT_SERIAL,      // One thread runs.
	LIMIT_STAGE,       // Others wait at a queue.
	LIMIT_IMBALANCE,   // Others wait at a barrier or a join.
	LIMIT_HAND_OVERS,  // Waking threads up.
	LIMIT_THREADS,     // Every thread that has work is running.
	LIMIT_LATENCY,     // Messages on their way.
	LIMIT_TASKS,       // Workers have no task.
	LIMIT_COUNT,
};

struct limit {
	enum limit_kind kind;
	double share;       // Of the run.
	uint32_t stack;     // It ends in the function that owns most of that time; or 0.
	double stack_share; // That function's share of it.
	uint32_t thread;    // Who spent most of it.
	uint32_t object;    // The family of locks, or what was waited on outside; or 0.
	enum call call;     // That wait's.
	double held;        // For a lock: the share of the run in which someone held it.
	double busy;        // The mean number of runnable threads in that time.
};

struct limit limit_find(const struct plan *plan, const struct course *course, const struct change *change);
