// The strands of a plan: the operations of each, which any worker of its team may run, and who needs it. Those of a
// root stay in its thread's program, between an ACTION_JOIN and an ACTION_FINISH.
#pragma once

#include "base/vec.h"

struct op;

struct planned_strand {
	const struct op *ops;
	uint32_t op_count;
	uint32_t first_follower; // Up to that of the next strand.
};

struct task_plan {
	struct planned_strand *strands; // Beside the model's, with one more at the end.
	uint32_t *followers;
	struct op *ops;
};

void task_plan_deinit(struct task_plan *tasks);
