// The steps that turn the records of tasks into the model's graph of them, and into waits where threads had none.
#pragma once

#include "model/model.h"

struct draft;
struct trace_code;

// One record. Until settle_tasks(), it stands among its thread's events as an EVENT_STRAND whose `value` is its index.
struct task_step {
	uint64_t id; // Or an address.
	uint64_t group, size;
	uint64_t grain; // Or an index, or a number of pieces.
	uint32_t stack, function;
	uint8_t record, kind;
	bool is_flagged;
};

// Why a thread was without a strand. The `value` of the wait indexes these.
struct idle_cause {
	int64_t ready_ns;  // When what it did next became possible, through `waker`.
	int64_t latest_ns; // The last end of a strand before it went on, in `other`.
	uint32_t waker, other;
};

struct task_draft {
	VEC(struct task_step) steps;
	VEC(struct idle_cause) idlings;
};

// A thread that has work ready takes no longer than this to find it.
enum {
	DISPATCH_NS = 50 * 1000
};

void task_draft_deinit(struct task_draft *tasks);

// reading.c
static inline bool is_task_record(const struct record *record)
{
	return record->kind >= RECORD_FORK && record->kind <= RECORD_SYNCED;
}
struct event read_task_step(struct task_draft *tasks, const struct record *record);
void translate_task_steps(struct task_draft *tasks, struct trace_code *code);

// tasks.c: once lives are settled, builds the graph, and puts strands and waits in place of the steps.
void settle_tasks(struct draft *draft);
// idling.c: once threads have their gaps, makes blocks of those waits and of waits for OpenMP's locks.
void make_idle_blocks(struct draft *draft);
// loops.c: once they have their spans, decides which shares are parts of a static loop.
void find_static_loops(struct model *model);
