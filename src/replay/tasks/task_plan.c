// Threads are compiled as they ran, with a mark wherever they turn to a strand. Each strand's operations are then moved
// together, along with those that led up to it.
#include "base/memory.h"
#include "replay/planner.h"

void task_plan_deinit(struct task_plan *tasks)
{
	free(tasks->strands);
	free(tasks->followers);
	free(tasks->ops);
}

void plan_strands(struct planner *planner)
{
	threads_each(thread, planner->model)
		for (uint32_t i = 0; has_tasks(&planner->model->tasks) && i < thread->events.count; i++)
			if (thread->events.items[i].kind == EVENT_STRAND)
				planner_order(planner, (struct place){ thread_number(planner->model, thread), i },
					      MOMENT_LAST,
					      (struct order){ .action = ACTION_STRAND,
							      .subject = thread->events.items[i].value });
}

static bool is_kept(const struct op *op)
{
	return op->action != ACTION_STRAND || op->work_ns > 0;
}

// Tells each operation its strand, 0 if it has none. Returns NULL for a thread without strands.
static uint32_t *owners_create(struct program *program)
{
	uint32_t *owners = NULL;
	uint32_t strand = 0;
	for (size_t i = 0, first = 0; i < program->ops.count; i++) {
		const struct op *op = &program->ops.items[i];
		if (op->action == ACTION_STRAND) {
			first = owners && !strand ? first : i;
			owners = owners ?: must_calloc(program->ops.count, sizeof *owners);
			for (strand = op->subject; strand && first < i; first++) {
				owners[first] = strand;
				program->ops.items[first].is_dispatch = true;
			}
		}
		if (strand)
			owners[i] = strand;
	}
	return owners;
}

static bool needs_others(const struct tasks *tasks, uint32_t number)
{
	const struct strand *strand = &tasks->strands.items[number];
	for (uint32_t i = 0; i < strand->need_count; i++)
		if (tasks->strands.items[tasks->needs.items[strand->first_need + i]].task != strand->task)
			return true;
	return false;
}

// `ends` tells where each strand's next operation goes: in the plan's, or for a root in its new program.
static void move_ops(struct planner *planner, struct program *program, const uint32_t *owners, size_t *ends)
{
	const struct tasks *tasks = &planner->model->tasks;
	struct task_plan *planned = &planner->plan->task_plan;
	__typeof__(program->ops) old = program->ops;
	program->ops = (__typeof__(program->ops)){ 0 };
	uint32_t open = 0, counter = 0;
	u32_vec roots = { 0 };
	for (size_t i = 0; i < old.count; i++) {
		struct op op = old.items[i];
		uint32_t strand = owners[i];
		bool stays = !strand || strand_task(tasks, strand)->is_root;
		if (stays && strand != open && open)
			vec_push(&program->ops, (struct op){ .action = ACTION_FINISH, .subject = open });
		if (stays && strand != open && strand) {
			counter = counter ?: planner_add_counter(planner, COUNTER_EDGE);
			if (needs_others(tasks, strand))
				vec_push(&program->ops,
					 (struct op){ .action = ACTION_JOIN, .subject = strand, .amount = counter });
			vec_push(&roots, strand);
			ends[strand] = program->ops.count;
		}
		open = stays ? strand : open;
		if (!is_kept(&op))
			continue;
		op.action = op.action == ACTION_STRAND ? ACTION_NONE : op.action;
		if (stays)
			vec_push(&program->ops, op);
		else
			planned->ops[ends[strand]++] = op;
	}
	if (open)
		vec_push(&program->ops, (struct op){ .action = ACTION_FINISH, .subject = open });
	vec_each(strand, &roots)
		planned->strands[*strand].ops = program->ops.items + ends[*strand];
	vec_deinit(&roots);
	vec_deinit(&old);
}

static void find_followers(const struct tasks *tasks, struct task_plan *planned)
{
	struct planned_strand *strands = planned->strands;
	planned->followers = must_calloc(tasks->needs.count, sizeof *planned->followers);
	vec_each(needed, &tasks->needs)
		strands[*needed].first_follower++;
	for (size_t i = 1; i <= tasks->strands.count; i++)
		strands[i].first_follower += strands[i - 1].first_follower;
	for (uint32_t i = (uint32_t)tasks->strands.count; --i;) {
		const struct strand *strand = &tasks->strands.items[i];
		for (uint32_t k = 0; k < strand->need_count; k++)
			planned->followers[--strands[tasks->needs.items[strand->first_need + k]].first_follower] = i;
	}
}

void gather_strands(struct planner *planner)
{
	const struct tasks *tasks = &planner->model->tasks;
	struct plan *plan = planner->plan;
	struct task_plan *planned = &plan->task_plan;
	if (!has_tasks(tasks))
		return;
	size_t thread_count = planner->model->threads.count, total = 0;
	planned->strands = must_calloc(tasks->strands.count + 1, sizeof *planned->strands);
	uint32_t **owners = must_calloc(thread_count, sizeof(uint32_t *));
	for (size_t thread = 1; thread < thread_count; thread++) {
		struct program *program = &plan->programs[thread];
		owners[thread] = owners_create(program);
		for (size_t i = 0; owners[thread] && i < program->ops.count; i++)
			planned->strands[owners[thread][i]].op_count +=
				owners[thread][i] && is_kept(&program->ops.items[i]);
	}
	size_t *ends = must_calloc(tasks->strands.count, sizeof *ends);
	for (uint32_t i = 1; i < tasks->strands.count; i++) {
		ends[i] = total;
		total += strand_task(tasks, i)->is_root ? 0 : planned->strands[i].op_count;
	}
	planned->ops = must_calloc(total, sizeof *planned->ops);
	for (uint32_t i = 1; i < tasks->strands.count; i++)
		planned->strands[i].ops = planned->ops + ends[i];
	for (size_t thread = 1; thread < thread_count; thread++) {
		if (!owners[thread])
			continue;
		move_ops(planner, &plan->programs[thread], owners[thread], ends);
		planner->notes[thread].takes.count = 0; // They name operations that have moved.
		free(owners[thread]);
	}
	for (uint32_t team = 1; team < tasks->teams.count; team++)
		if (tasks->teams.items[team].is_unfinished)
			plan->programs[tasks->teams.items[team].root].last_team = team;
	free(owners);
	free(ends);
	find_followers(tasks, planned);
}
