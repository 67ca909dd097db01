// Moves the clock, and takes each runner through its operations.
#include "replay/simulation/state.h"

#include "base/memory.h"

#include <math.h>

void course_deinit(struct course *course)
{
	vec_deinit(&course->steps);
	vec_deinit(&course->situations);
}

static void end_step(const struct simulation *simulation, struct step *step)
{
	if (step->to_ns >= 0)
		return;
	step->to_ns = simulation->now_ns;
	step->has_waiters = simulation->locks[step->lock].waiters.first || simulation->locks[step->lock].is_waking;
}

static bool arrive(struct simulation *simulation, struct runner *runner, const struct arrival *arrival)
{
	double due_ns = arrival_due_ns(&simulation->plan->service, arrival, simulation->options.rules,
				       simulation->stamps_ns, simulation->options.is_flood) -
			(double)simulation->plan->model->from_ns;
	if (!(due_ns > simulation->now_ns))
		return true;
	begin_step(simulation, runner, STEP_SLEEP, arrival->part, runner->held_lock);
	sleep_until(simulation, runner, due_ns);
	return false;
}

static bool act(struct simulation *simulation, struct runner *runner, const struct op *op)
{
	switch (op->action) {
	case ACTION_LOCK:
		return waits_take_lock(simulation, runner, op);
	case ACTION_UNLOCK:
		waits_give_lock(simulation, runner, op->subject);
		return true;
	case ACTION_ADD:
		waits_add(simulation, runner, op->subject);
		return true;
	case ACTION_AWAIT:
		return waits_await(simulation, runner, op->subject, op->amount);
	case ACTION_POLL:
		return waits_await(simulation, runner, op->subject, 1);
	case ACTION_TAKE:
		return waits_take(simulation, runner, op);
	case ACTION_LOAD:
		simulation->load += op->amount / 1000.0 - runner->load;
		runner->load = op->amount / 1000.0;
		return true;
	case ACTION_STAMP:
		simulation->stamps_ns[op->subject] = (double)simulation->plan->model->from_ns + simulation->now_ns;
		return true;
	case ACTION_JOIN:
		return workers_join(simulation, runner, op);
	case ACTION_FINISH:
		scheduler_finish(&simulation->scheduler, op->subject);
		workers_dispatch(simulation, runner, false);
		return true;
	case ACTION_RECONNECT:
		return simulation->options.is_flood || waits_await(simulation, runner, op->subject, op->amount);
	case ACTION_ARRIVE:
		return arrive(simulation, runner, &simulation->plan->service.arrivals.items[op->subject]);
	default:
		return true;
	}
}

// As tasks, more ways than cores take whole rounds; as threads they share the cores.
static double width_of(const struct simulation *simulation, double ways)
{
	enum rules rules = simulation->options.rules;
	bool takes_rounds = rules == RULES_LIKELY ? has_tasks(&simulation->plan->model->tasks) : rules == RULES_TIGHT;
	return takes_rounds ? ways / ceil(ways / ceil(simulation->cores)) : ways;
}

// These three return whether the operation, or this part of it, took no time.
static bool spend_spread(struct simulation *simulation, struct runner *runner)
{
	const struct factors *factors = runner->spreading, *first = simulation->options.factors;
	const struct op *op = runner->op - 1;
	double ways = simulation->options.change->spreads[factors == first ? 0 : factors - first->rest + 1].ways;
	double time_ns = spread_ns(factors, op, runner->thread);
	runner->spreading = factors->rest->rest ? factors->rest : NULL;
	if (time_ns <= 0)
		return true;
	if (op->action == ACTION_SLEEP) {
		begin_step(simulation, runner, STEP_SLEEP, op->part, runner->held_lock);
		sleep_until(simulation, runner, simulation->now_ns + time_ns / ways);
		return false;
	}
	// For the low end of the range, the helpers must be woken, and must wake it in turn.
	double width = width_of(simulation, ways);
	double length_ns =
		fmin(time_ns / width + (simulation->options.rules == RULES_TIGHT ? simulation->wake_ns : 0), time_ns);
	simulation->spread_load += runner->spread_load = time_ns / length_ns - 1;
	begin_step(simulation, runner, STEP_WORK, op->part, runner->held_lock);
	alarms_add(&simulation->working, runner->number, simulation->progress_ns + length_ns);
	return false;
}

static bool spend(struct simulation *simulation, struct runner *runner, const struct op *op)
{
	const struct factors *factors = simulation->options.factors;
	if (factors->rest && op->action != ACTION_PACE) {
		runner->spreading = factors;
		factors = &factors->rest[simulation->options.change->spread_count - 1];
	}
	double time_ns = factored_ns(factors, op, runner->thread);
	if (op->action == ACTION_PACE) {
		runner->paced_ns = op->amount && runner->paced_ns > 0 ? runner->paced_ns + 1000.0 * op->amount
								      : simulation->now_ns + time_ns;
		time_ns = runner->paced_ns - simulation->now_ns;
	}
	if (time_ns <= 0)
		return true;
	if (op->action >= ACTION_SLEEP) {
		begin_step(simulation, runner, STEP_SLEEP, op->part, runner->held_lock);
		sleep_until(simulation, runner,
			    simulation->now_ns + time_ns + (op->action == ACTION_SLEEP ? op->amount : 0));
	} else {
		begin_step(simulation, runner, STEP_WORK, op->part, runner->held_lock);
		alarms_add(&simulation->working, runner->number, simulation->progress_ns + time_ns);
		__builtin_prefetch(op + 4);
	}
	return false;
}

static bool spend_owed(struct simulation *simulation, struct runner *runner)
{
	const struct op *op = runner->owed;
	double time_ns = factored_ns(simulation->options.factors, op, runner->thread);
	runner->owed = NULL;
	if (time_ns <= 0)
		return true;
	begin_step(simulation, runner, STEP_WORK, op->part, runner->held_lock);
	alarms_add(&simulation->working, runner->number, simulation->progress_ns + time_ns);
	return false;
}

static bool is_essential(const struct simulation *simulation, const struct program *program)
{
	return program->is_essential && !(program->may_be_stopped && simulation->options.rules == RULES_LOOSE);
}

static void end_thread(struct simulation *simulation, struct runner *runner)
{
	runner->has_ended = true;
	simulation->load -= runner->load;
	if (simulation->plan->programs[runner->thread].last_team) {
		scheduler_lend(&simulation->scheduler, simulation->plan->programs[runner->thread].last_team);
		workers_dispatch(simulation, runner, true);
	}
	if (simulation->plan->programs[runner->thread].is_interrupted)
		simulation->first_done_ns = fmin(simulation->first_done_ns, simulation->now_ns);
	if (!is_essential(simulation, &simulation->plan->programs[runner->thread]))
		return;
	simulation->essential--;
	if (simulation->options.course)
		simulation->options.course->last_step = runner->last_step;
}

static bool is_at_shift(const struct simulation *simulation, const struct runner *runner)
{
	const struct program *program = &simulation->plan->programs[runner->thread];
	// A shift without tasks ends at the operation at which it starts.
	return runner->op->starts_shift && !runner->round && runner->shifts_done < program->shifts.count &&
	       (!runner->shifts_done ||
		runner->op > program->ops.items + program->shifts.items[runner->shifts_done - 1].end_op);
}

// Runs its operations until one takes time or blocks.
static void advance(struct simulation *simulation, struct runner *runner)
{
	if (simulation->options.course && runner->last_step)
		end_step(simulation, &simulation->options.course->steps.items[runner->last_step - 1]);
	set_spin_load(simulation, runner, 0);
	simulation->spread_load -= runner->spread_load;
	runner->spread_load = 0;
	uint8_t rules = (uint8_t)(1 << simulation->options.rules);
	for (;;) {
		const struct op *op = runner->op;
		if (runner->spreading || runner->owed) {
			if (!(runner->owed ? spend_owed : spend_spread)(simulation, runner))
				return;
		} else if (op == runner->end) {
			if (!runner->round && !runner->team)
				return end_thread(simulation, runner);
			if (!(runner->team ? workers_next_job(simulation, runner)
					   : workers_next_task(simulation, runner)))
				return;
		} else if (runner->is_acting) {
			runner->is_acting = false;
			runner->op++;
			if (op->work_ns > 0 && !spend(simulation, runner, op))
				return;
		} else if (is_at_shift(simulation, runner)) {
			workers_start_shift(simulation, runner);
		} else if (op->skipped & rules) {
			runner->op++;
		} else {
			runner->is_acting = true;
			if (!act(simulation, runner, op))
				return;
		}
	}
}

static void note_situation(struct simulation *simulation)
{
	struct course *course = simulation->options.course;
	struct situation now = { simulation->now_ns,
				 (uint32_t)((double)simulation->working.count + simulation->spin_load +
					    simulation->spread_load + 0.25),
				 simulation->blocked_on[COUNTER_QUEUE] > 0,
				 simulation->blocked_on[COUNTER_BARRIER] > 0,
				 simulation->blocked_on[COUNTER_THREAD_END] > 0,
				 TEAM_STATE_COUNT - 1 };
	while (now.team_state && !simulation->scheduler.teams_in[now.team_state])
		now.team_state--;
	const struct situation *last = course->situations.count ? vec_last(&course->situations) : NULL;
	if (!last || last->runnable != now.runnable || last->waits_for_queue != now.waits_for_queue ||
	    last->waits_at_barrier != now.waits_at_barrier || last->waits_for_thread != now.waits_for_thread ||
	    last->team_state != now.team_state)
		vec_push(&course->situations, now);
}

// Moves the clock to the next end of some work or sleep, and returns whose it is.
static uint32_t pass_time(struct simulation *simulation)
{
	double demand =
		(double)simulation->working.count + simulation->load + simulation->spin_load + simulation->spread_load;
	bool is_crowded = demand > simulation->cores;
	double work_ns = alarms_earliest(&simulation->working) - simulation->progress_ns;
	double sleep_ns = alarms_earliest(&simulation->sleeping) - simulation->now_ns;
	double step_ns = is_crowded ? work_ns * demand / simulation->cores : work_ns;
	bool is_sleeper = sleep_ns <= step_ns;
	if (is_sleeper) {
		step_ns = sleep_ns;
		work_ns = is_crowded ? sleep_ns * simulation->cores / demand : sleep_ns;
	}
	if (step_ns > 0) {
		if (simulation->options.course)
			note_situation(simulation);
		simulation->progress_ns += work_ns;
		simulation->now_ns += step_ns;
	}
	return alarms_take(is_sleeper ? &simulation->sleeping : &simulation->working);
}

static void simulation_init(struct simulation *simulation, const struct plan *plan, struct simulation_options options)
{
	static const double wake_factors[RULES_COUNT] = { [RULES_LIKELY] = 1, [RULES_TIGHT] = 2, [RULES_LOOSE] = 0.5 };
	const struct model *model = plan->model;
	*simulation = (struct simulation){
		.plan = plan,
		.options = options,
		.first_done_ns = INFINITY,
		.locks = must_calloc(model->objects.count, sizeof *simulation->locks),
		.tallies = must_calloc(plan->counters.count, sizeof *simulation->tallies),
		.deliveries = must_calloc(plan->delivery_count, sizeof *simulation->deliveries),
		.tickets = must_calloc(plan->gates.count, sizeof *simulation->tickets),
		.rounds = must_calloc(plan->rounds.count, sizeof *simulation->rounds),
		.cores = options.change->cores > 0 ? options.change->cores : model->cores,
		.wake_ns = options.factors->wake_ns * wake_factors[options.rules],
	};
	const struct change *change = options.change;
	if (change->workers && (change->grows_buffers || options.rules == RULES_LOOSE))
		simulation->buffer_growth =
			fmax((double)change->workers / plan->pools.items[change->pool].workers - 1, 0);
	simulation->stamps_ns =
		options.stamps_ns ? options.stamps_ns : must_calloc(plan->stamp_count + 1, sizeof(double));
	for (size_t i = 0; i <= plan->stamp_count; i++)
		simulation->stamps_ns[i] = NAN;
	vec_reserve(&simulation->runners,
		    model->threads.count + 2 * (size_t)options.change->workers + scheduler_most_workers(model, change));
	alarms_init(&simulation->working, simulation->runners.capacity);
	alarms_init(&simulation->sleeping, simulation->runners.capacity);
	vec_extend(&simulation->runners, model->threads.count);
	for (uint32_t thread = (uint32_t)model->threads.count; --thread;) {
		const struct program *program = &plan->programs[thread];
		simulation->runners.items[thread] =
			(struct runner){ .op = program->ops.items,
					 .end = program->ops.count ? program->ops.items + program->ops.count
								   : program->ops.items,
					 .number = thread,
					 .thread = thread };
		simulation->essential += is_essential(simulation, program);
		vec_push(&simulation->ready, thread);
	}
	scheduler_init(&simulation->scheduler, plan, change);
	workers_dispatch(simulation, &simulation->runners.items[1], false);
}

static void simulation_deinit(struct simulation *simulation)
{
	free(simulation->locks);
	free(simulation->tallies);
	free(simulation->deliveries);
	free(simulation->tickets);
	if (!simulation->options.stamps_ns)
		free(simulation->stamps_ns);
	free(simulation->rounds);
	scheduler_deinit(&simulation->scheduler);
	vec_each(runner, &simulation->runners)
		job_deinit(&runner->job);
	vec_deinit(&simulation->runners);
	vec_deinit(&simulation->ready);
	vec_deinit(&simulation->idle_extras);
	alarms_deinit(&simulation->working);
	alarms_deinit(&simulation->sleeping);
}

struct outcome simulate(const struct plan *plan, struct simulation_options options)
{
	struct simulation simulation;
	simulation_init(&simulation, plan, options);
	while (simulation.essential || options.outlasts_exit) {
		bool is_ready = simulation.ready.count > 0;
		if (!is_ready && !simulation.working.count && !simulation.sleeping.count) {
			if (!simulation.essential)
				break;
			if (!workers_force_one(&simulation))
				waits_end_stall(&simulation);
			continue;
		}
		uint32_t next = is_ready ? simulation.ready.items[--simulation.ready.count] : pass_time(&simulation);
		advance(&simulation, &simulation.runners.items[next]);
	}
	// Callers round it to whole nanoseconds, which must fit however much slower the question makes the run.
	struct outcome outcome = { MIN(simulation.now_ns, 0x1p62), simulation.stalls,
				   MIN(simulation.first_done_ns, simulation.now_ns) };
	if (options.course)
		vec_each(step, &options.course->steps)
			step->to_ns = step->to_ns < 0 ? outcome.wall_ns : step->to_ns;
	simulation_deinit(&simulation);
	return outcome;
}
