// Hands the tasks of teams and pools to runners, and adds runners where the question wants more.
#include "replay/simulation/state.h"

#include "base/memory.h"

static bool can_add_runner(const struct simulation *simulation)
{
	return simulation->idle_extras.count || simulation->runners.count < simulation->runners.capacity;
}

static struct runner *add_runner(struct simulation *simulation, const struct runner *like)
{
	uint32_t number = simulation->idle_extras.count ? simulation->idle_extras.items[--simulation->idle_extras.count]
							: (uint32_t)simulation->runners.count++;
	simulation->runners.items[number] =
		(struct runner){ .number = number, .thread = like->thread, .last_step = like->last_step };
	return &simulation->runners.items[number];
}

static bool is_unfinished(const struct simulation *simulation, uint32_t team)
{
	return simulation->plan->model->tasks.teams.items[team].is_unfinished;
}

static void start_worker(struct simulation *simulation, const struct runner *giver, uint32_t team, bool is_root)
{
	struct runner *worker = add_runner(simulation, giver);
	worker->team = team;
	worker->is_root = is_root;
	simulation->essential += is_unfinished(simulation, team);
	if (is_root)
		vec_push(&simulation->ready, worker->number);
	else
		waits_wake(simulation, worker, giver);
}

void workers_dispatch(struct simulation *simulation, const struct runner *giver, bool lends_itself)
{
	struct scheduler *scheduler = &simulation->scheduler;
	while (scheduler->freed_counters.count)
		waits_add(simulation, giver, scheduler->freed_counters.items[--scheduler->freed_counters.count]);
	for (uint32_t team; can_add_runner(simulation) && (team = scheduler_call_worker(scheduler));
	     lends_itself = false)
		start_worker(simulation, giver, team, lends_itself);
}

bool workers_join(struct simulation *simulation, struct runner *runner, const struct op *op)
{
	if (scheduler_join(&simulation->scheduler, op->subject, op->amount))
		return true;
	workers_dispatch(simulation, runner, true);
	return waits_await(simulation, runner, op->amount, simulation->tallies[op->amount].value + 1);
}

bool workers_next_job(struct simulation *simulation, struct runner *worker)
{
	worker->job = scheduler_next_job(&simulation->scheduler, worker->team, worker->job);
	workers_dispatch(simulation, worker, false);
	if (worker->job.strand) {
		worker->thread = simulation->plan->model->tasks.strands.items[worker->job.strand].thread;
		worker->op = worker->job.ops;
		worker->end = worker->job.op_count ? worker->op + worker->job.op_count : worker->op;
		return true;
	}
	simulation->load -= worker->load;
	simulation->essential -= is_unfinished(simulation, worker->team);
	if (simulation->options.course && is_unfinished(simulation, worker->team))
		simulation->options.course->last_step = worker->last_step;
	vec_push(&simulation->idle_extras, worker->number);
	return false;
}

static void add_extra(struct simulation *simulation, const struct runner *like)
{
	struct runner *extra = add_runner(simulation, like);
	extra->round = like->round;
	extra->is_extra = true;
	vec_push(&simulation->ready, extra->number);
}

void workers_start_shift(struct simulation *simulation, struct runner *runner)
{
	const struct plan *plan = simulation->plan;
	const struct change *change = simulation->options.change;
	const struct round *round =
		&plan->rounds.items[plan->programs[runner->thread].shifts.items[runner->shifts_done++].round];
	bool is_resized = change->workers && change->pool == round->pool;
	if (!is_resized && !plan->pools.items[round->pool].is_certain)
		return;
	struct round_state *state = &simulation->rounds[round - plan->rounds.items];
	runner->round = round;
	runner->end = runner->op;
	runner->is_spare = is_resized && state->arrived >= change->workers;
	if (!state->arrived++ && is_resized)
		for (; round->members + state->extras < change->workers && can_add_runner(simulation); state->extras++)
			add_extra(simulation, runner);
}

bool workers_next_task(struct simulation *simulation, struct runner *runner)
{
	const struct plan *plan = simulation->plan;
	const struct round *round = runner->round;
	struct round_state *state = &simulation->rounds[round - plan->rounds.items];
	if (runner->is_spare) {
		runner->is_spare = false;
		if (state->taken < round->task_count && !waits_await(simulation, runner, round->all_taken, 1))
			return false;
	}
	if (state->taken < round->task_count) {
		const struct pool_task *task = &plan->tasks.items[round->first_task + state->taken];
		runner->op = plan->programs[task->thread].ops.items + task->first_op;
		runner->end = plan->programs[task->thread].ops.items + task->end_op;
		if (++state->taken == round->task_count)
			waits_add(simulation, runner, round->all_taken);
		return true;
	}
	if (runner->is_extra) {
		waits_add(simulation, runner, round->extras_done);
		vec_push(&simulation->idle_extras, runner->number);
		runner->has_ended = true;
		return false;
	}
	// Whoever waits for the pool waits for its recorded threads, so the last of those waits for the added ones.
	if (state->left + 1 == round->members && !waits_await(simulation, runner, round->extras_done, state->extras))
		return false;
	state->left++;
	const struct program *program = &plan->programs[runner->thread];
	runner->round = NULL;
	runner->op = program->ops.items + program->shifts.items[runner->shifts_done - 1].end_op;
	runner->end = program->ops.items + program->ops.count;
	return true;
}

bool workers_force_one(struct simulation *simulation)
{
	uint32_t team = can_add_runner(simulation) ? scheduler_force_worker(&simulation->scheduler) : 0;
	if (!team)
		return false;
	uint32_t root = simulation->plan->model->tasks.teams.items[team].root;
	start_worker(simulation, &simulation->runners.items[root], team, true);
	return true;
}
