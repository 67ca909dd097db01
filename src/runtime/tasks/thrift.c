#include "runtime/tasks/thrift.h"

#include "runtime/budget.h"

enum {
	FORK_COST_US = 2,
	FORK_BURST_US = 100000,
	FORK_DEBT_US = 10000,
	SMALL_TASK_US = 1000,
	SMALL_FORK_COST_US = 100,
	SMALL_FORK_BURST_US = 1000000,
	// After this many forks in a row at one site, only one in so many is recorded.
	RECORDED_SIBLINGS = 256,
	ANNOUNCED_SIBLINGS = 64,
};

// The deepest tasks share the last.
static unsigned level_of(const struct task_thread *tasks)
{
	return tasks->depth < TASK_LEVELS ? tasks->depth : TASK_LEVELS - 1;
}

void thrift_begin(struct task_thread *tasks, uint64_t now)
{
	tasks->depth++;
	tasks->levels[level_of(tasks)].begun_ticks = now;
}

uint64_t thrift_begun_ticks(const struct task_thread *tasks)
{
	return tasks->levels[level_of(tasks)].begun_ticks;
}

uint64_t thrift_end(struct task_thread *tasks, uint64_t now)
{
	uint64_t begun_ticks = thrift_begun_ticks(tasks);
	tasks->levels[level_of(tasks)].was_small = now - begun_ticks < ticks_of_us(SMALL_TASK_US);
	tasks->depth -= tasks->depth > 0;
	return begun_ticks;
}

bool thrift_is_in_row(struct task_thread *tasks, const struct fork *fork)
{
	uint64_t key =
		fork->kind == TASK_PLAIN && !fork->is_needed ? (fork->site ^ fork->function << 16) + fork->group : 0;
	tasks->siblings = key && key == tasks->sibling_key ? tasks->siblings + 1 : 0;
	tasks->sibling_key = key;
	if (tasks->siblings >= RECORDED_SIBLINGS && tasks->siblings % ANNOUNCED_SIBLINGS == 0)
		tasks->state &= ~TASK_HAS_COUNTED;
	return tasks->siblings >= RECORDED_SIBLINGS;
}

// Counted forks run up a debt, so that none is recorded for as long as they come too fast.
void thrift_charge(struct task_thread *tasks)
{
	tasks->budget_ticks += ticks_of_us(FORK_COST_US);
}

bool thrift_allows(struct task_thread *tasks, uint64_t now)
{
	if (tasks->budget_ticks > now + ticks_of_us(FORK_DEBT_US))
		tasks->budget_ticks = now + ticks_of_us(FORK_DEBT_US);
	if (!budget_spend(&tasks->budget_ticks, now, ticks_of_us(FORK_COST_US), ticks_of_us(FORK_BURST_US))) {
		thrift_charge(tasks);
		return false;
	}
	// In a recursion, a task is most likely as large as the last at its depth.
	bool is_small = tasks_are(TASK_IS_FORKED) && tasks->levels[level_of(tasks)].was_small &&
			now - thrift_begun_ticks(tasks) < ticks_of_us(SMALL_TASK_US);
	return !is_small || budget_spend(&tasks->small_budget_ticks, now, ticks_of_us(SMALL_FORK_COST_US),
					 ticks_of_us(SMALL_FORK_BURST_US));
}
