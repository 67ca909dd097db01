// Keeps the records of tasks until every thread's are there.
#include "load/tasks/tasks.h"
#include "load/trace_code.h"

void task_draft_deinit(struct task_draft *tasks)
{
	vec_deinit(&tasks->steps);
	vec_deinit(&tasks->idlings);
}

static struct task_step step_of(const struct record *record)
{
	switch (record->kind) {
	case RECORD_FORK:
		return (struct task_step){ .id = record->fork.id,
					   .group = record->fork.group,
					   .size = record->fork.size,
					   .grain = record->fork.grain,
					   .stack = (uint32_t)record->fork.stack,
					   .function = (uint32_t)record->fork.function,
					   .kind = (uint8_t)record->fork.kind,
					   .is_flagged = record->fork.bound };
	case RECORD_DEPEND:
		return (struct task_step){ .id = record->depend.address, .is_flagged = record->depend.writes };
	case RECORD_TASK:
		return (struct task_step){ .id = record->task.id,
					   .size = record->task.size,
					   .grain = record->task.index,
					   .function = (uint32_t)record->task.site,
					   .kind = (uint8_t)record->task.kind };
	case RECORD_DONE:
		return (struct task_step){ .size = record->done.more,
					   .grain = record->done.pieces,
					   .is_flagged = record->done.suspended };
	case RECORD_SYNC:
		return (struct task_step){ .group = record->sync.group,
					   .stack = (uint32_t)record->sync.stack,
					   .kind = (uint8_t)record->sync.what };
	default:
		return (struct task_step){ 0 };
	}
}

struct event read_task_step(struct task_draft *tasks, const struct record *record)
{
	vec_push(&tasks->steps, step_of(record));
	vec_last(&tasks->steps)->record = (uint8_t)record->kind;
	return (struct event){ .kind = EVENT_STRAND, .value = (uint32_t)tasks->steps.count - 1 };
}

void translate_task_steps(struct task_draft *tasks, struct trace_code *code)
{
	vec_each(step, &tasks->steps) {
		step->stack = step->stack ? trace_code_call(code, step->stack) : 0;
		step->function = trace_code_site(code, step->function);
	}
}
