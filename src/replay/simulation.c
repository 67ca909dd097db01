#include "replay/simulation.h"

#include "base/memory.h"
#include "replay/alarms.h"
#include "replay/tasks/scheduler.h"

#include <math.h>

enum {
	MAX_CYCLE = 16
};

// A thread, or a worker that the question added.
struct runner {
	const struct op *op, *end; // What is left of its program, or of its task.
	uint32_t number, thread;
	uint32_t shifts_done;
	const struct round *round; // While it is on a shift.
	bool is_extra, is_spare;   // In that round: added by the question, or left idle by it.
	bool is_acting;            // The action of `op` is done or under way, and its work is next.
	bool has_ended;

	uint32_t team; // For one of its workers.
	bool is_root;  // It is really the root that waits for the team, and so need not be woken.
	struct job job;
	// What is still to be spread of the last operation, and over how many more cores the present part is.
	const struct factors *spreading;
	double spread_load;

	// While it is blocked: on a lock or a counter, in whose line it stands.
	uint32_t lock, counter, need, next;
	uint32_t held_lock; // The latest that it took.
	double blocked_ns, paced_ns, load, spin_load;
	uint32_t last_step;
};

struct line {
	uint32_t first, last;
};

struct lock {
	uint32_t owner, depth, readers;
	struct line waiters;
	bool is_waking; // One waiter is on its way, and the others sleep on until it has tried.
};

struct tally {
	uint32_t value;
	struct line waiters; // By their need.
};

struct delivery {
	double time_ns;
	uint32_t step, runner; // The sender's.
};

struct round_state {
	uint32_t taken, arrived, left, extras;
};

struct simulation {
	const struct plan *plan;
	struct simulation_options options;
	VEC(struct runner) runners; // Never grows beyond its first capacity. Runner i is thread i.
	struct lock *locks;
	struct tally *tallies;
	struct delivery *deliveries;
	uint32_t *tickets;
	double *stamps_ns;
	struct round_state *rounds;
	struct scheduler scheduler;
	u32_vec ready, idle_extras;
	struct alarms working;  // By `progress_ns`, the work that a thread runnable all along would have done.
	struct alarms sleeping; // By the clock.
	double now_ns, progress_ns, cores, load, spin_load, wake_ns;
	double spread_load;
	double buffer_growth; // The share by which bounds rise with the workers.
	size_t essential, stalls;
	size_t blocked_on[COUNTER_BARRIER + 1];
};

void course_deinit(struct course *course)
{
	vec_deinit(&course->steps);
	vec_deinit(&course->situations);
}

// Its end is filled in when the runner next moves.
static void begin_step(struct simulation *simulation, struct runner *runner, enum step_kind kind, uint32_t part,
		       uint32_t lock)
{
	struct course *course = simulation->options.course;
	if (!course)
		return;
	vec_push(&course->steps, (struct step){ simulation->now_ns, -1, runner->last_step, runner->thread,
						runner->number, part, lock, (uint8_t)kind, false, false });
	runner->last_step = (uint32_t)course->steps.count;
}

static void end_step(const struct simulation *simulation, struct step *step)
{
	if (step->to_ns >= 0)
		return;
	step->to_ns = simulation->now_ns;
	step->has_waiters = simulation->locks[step->lock].waiters.first || simulation->locks[step->lock].is_waking;
}

static void sleep_until(struct simulation *simulation, const struct runner *runner, double time_ns)
{
	alarms_add(&simulation->sleeping, runner->number, time_ns);
}

static void set_spin_load(struct simulation *simulation, struct runner *runner, double load)
{
	simulation->spin_load += load - runner->spin_load;
	runner->spin_load = load;
}

// Returns whether the message that brings the counter to `need` is there already; if not, the runner waits for it.
static bool receive(struct simulation *simulation, struct runner *runner, const struct transit *transit, int64_t need)
{
	const struct change *change = simulation->options.change;
	const struct delivery *delivery = &simulation->deliveries[transit->first_delivery + need - 1];
	delivery -= transit->skips_own && delivery->runner == runner->number && need > 1;
	double added_ns = change->latency_ns - (double)simulation->plan->model->messages.latency_ns[transit->is_remote];
	double due_ns = delivery->time_ns +
			fmax(transit->latency_ns + (change->sets_latency ? transit->hops * added_ns : 0), 0);
	if (due_ns <= simulation->now_ns && !runner->counter)
		return true;
	runner->last_step = delivery->step;
	begin_step(simulation, runner, STEP_WAKE, 0, 0);
	if (simulation->options.course) {
		vec_last(&simulation->options.course->steps)->from_ns = delivery->time_ns;
		vec_last(&simulation->options.course->steps)->is_transit = true;
	}
	sleep_until(simulation, runner, fmax(due_ns, simulation->now_ns));
	return false;
}

static void wake(struct simulation *simulation, struct runner *runner, const struct runner *waker)
{
	const struct plan *plan = simulation->plan;
	// Where no core is free, the wait for one is in the sharing of the cores.
	bool is_instant = (double)simulation->working.count + 1 > simulation->cores ||
			  (waker && waker->is_root && runner->is_acting && runner->op->action == ACTION_JOIN) ||
			  plan->model->objects.items[runner->lock].kind == OBJECT_SPINLOCK;
	double at_ns = simulation->now_ns + (is_instant ? 0 : simulation->wake_ns);
	if (runner->is_acting && runner->op->action == ACTION_POLL && runner->op->amount) {
		double period_ns = 1000.0 * runner->op->amount;
		at_ns = runner->blocked_ns + ceil((simulation->now_ns - runner->blocked_ns) / period_ns) * period_ns;
	}
	if (runner->counter)
		simulation->blocked_on[plan->counters.items[runner->counter].kind]--;
	if (waker && plan->counters.items[runner->counter].transit) {
		receive(simulation, runner, &plan->transits.items[plan->counters.items[runner->counter].transit],
			runner->need);
		runner->counter = 0;
		return;
	}
	if (waker)
		runner->last_step = waker->last_step;
	begin_step(simulation, runner, STEP_WAKE, 0, runner->lock);
	runner->lock = runner->counter = 0;
	sleep_until(simulation, runner, MAX(at_ns, simulation->now_ns));
}

static void line_insert(struct simulation *simulation, struct line *line, struct runner *runner)
{
	struct runner *runners = simulation->runners.items;
	uint32_t *link =
		line->first && runners[line->last].need <= runner->need ? &runners[line->last].next : &line->first;
	while (*link && runners[*link].need <= runner->need)
		link = &runners[*link].next;
	runner->next = *link;
	*link = runner->number;
	if (!runner->next)
		line->last = *link;
}

static void line_remove(struct simulation *simulation, struct line *line, const struct runner *runner)
{
	struct runner *runners = simulation->runners.items;
	uint32_t previous = 0;
	uint32_t *link = &line->first;
	for (; *link != runner->number; link = &runners[*link].next)
		previous = *link;
	*link = runner->next;
	if (!runner->next)
		line->last = previous;
}

// Lets a waiter go on as if its wait were over. It does not own the lock that it wanted.
static void let_through(struct simulation *simulation, struct runner *runner)
{
	line_remove(simulation,
		    runner->lock ? &simulation->locks[runner->lock].waiters
				 : &simulation->tallies[runner->counter].waiters,
		    runner);
	runner->is_acting |= runner->lock != 0;
	wake(simulation, runner, NULL);
}

// Taking locks in a free order can deadlock where the program did not: pigz joins a thread while holding a lock that
// the thread needs.
static void break_cycle(struct simulation *simulation, struct runner *start)
{
	struct runner *at_lock = NULL;
	struct runner *runner = start;
	for (int length = 0; length < MAX_CYCLE; length++) {
		const struct counter *counter = &simulation->plan->counters.items[runner->counter];
		uint32_t next = runner->lock                          ? simulation->locks[runner->lock].owner
				: counter->kind == COUNTER_THREAD_END ? counter->thread
								      : 0;
		at_lock = runner->lock ? runner : at_lock;
		runner = &simulation->runners.items[next];
		if (runner == start && at_lock)
			let_through(simulation, at_lock);
		if (runner == start || !next)
			return;
	}
}

// The actions return whether the runner can go on at once.
static bool await(struct simulation *simulation, struct runner *runner, uint32_t counter, int64_t need)
{
	const struct plan *plan = simulation->plan;
	uint32_t transit = need > 0 ? plan->counters.items[counter].transit : 0;
	bool is_reached = simulation->tallies[counter].value >= need;
	if (is_reached && (!transit || receive(simulation, runner, &plan->transits.items[transit], need)))
		return true;
	if (transit)
		set_spin_load(simulation, runner, fmax(plan->programs[runner->thread].spin_load - runner->load, 0));
	if (is_reached)
		return false;
	runner->counter = counter;
	runner->need = (uint32_t)need;
	runner->blocked_ns = simulation->now_ns;
	simulation->blocked_on[simulation->plan->counters.items[counter].kind]++;
	line_insert(simulation, &simulation->tallies[counter].waiters, runner);
	break_cycle(simulation, runner);
	return false;
}

static void add(struct simulation *simulation, const struct runner *giver, uint32_t counter)
{
	struct tally *tally = &simulation->tallies[counter];
	uint32_t transit = simulation->plan->counters.items[counter].transit;
	if (transit)
		simulation->deliveries[simulation->plan->transits.items[transit].first_delivery + tally->value] =
			(struct delivery){ simulation->now_ns, giver->last_step, giver->number };
	tally->value++;
	while (tally->waiters.first && simulation->runners.items[tally->waiters.first].need <= tally->value) {
		struct runner *waiter = &simulation->runners.items[tally->waiters.first];
		tally->waiters.first = waiter->next;
		wake(simulation, waiter, giver);
	}
}

static bool take(struct simulation *simulation, struct runner *runner, const struct op *op)
{
	const struct gate *gate = &simulation->plan->gates.items[op->subject];
	if (op->amount == NO_TICKET)
		return true;
	uint32_t ticket = op->amount == NEXT_TICKET ? simulation->tickets[op->subject]++ : op->amount;
	int64_t need = simulation->plan->needs.items[gate->first_need + MIN(ticket, gate->need_count - 1)];
	if (gate->is_unproven_bound && simulation->buffer_growth > 0)
		return true;
	// A bound that the workers themselves pass, such as a limit on connections, is there to hold them back.
	if (!runner->round)
		need -= (int64_t)(gate->room * simulation->buffer_growth);
	return await(simulation, runner, gate->counter, need - gate->slack[simulation->options.rules]);
}

// A lock goes to whoever comes first, which need not be the waiter that was woken for it.
static bool take_lock(struct simulation *simulation, struct runner *runner, const struct op *op)
{
	struct lock *lock = &simulation->locks[op->subject];
	uint32_t number = runner->number;
	if (runner->need == UINT32_MAX)
		lock->is_waking = false;
	runner->need = 0;
	if (lock->owner == number || (!lock->owner && (op->amount || !lock->readers))) {
		bool shares = op->amount && !lock->owner;
		lock->readers += shares;
		lock->depth += !shares;
		lock->owner = shares ? 0 : number;
		runner->held_lock = op->subject;
		return true;
	}
	runner->is_acting = false;
	runner->lock = op->subject;
	line_insert(simulation, &lock->waiters, runner);
	break_cycle(simulation, runner);
	return false;
}

static void give_lock(struct simulation *simulation, struct runner *runner, uint32_t object)
{
	struct lock *lock = &simulation->locks[object];
	runner->held_lock = 0;
	if (lock->owner == runner->number)
		lock->owner = --lock->depth ? lock->owner : 0;
	else if (lock->readers)
		lock->readers--;
	else if (runner->team) // Its task took the lock before a wait, on another worker.
		lock->owner = lock->depth = 0;
	if (!lock->waiters.first)
		return;
	bool wakes_all = simulation->plan->model->objects.items[object].kind == OBJECT_RWLOCK;
	while (!lock->owner && !lock->readers && lock->waiters.first && (wakes_all || !lock->is_waking)) {
		struct runner *waiter = &simulation->runners.items[lock->waiters.first];
		lock->waiters.first = waiter->next;
		lock->is_waking = true;
		waiter->need = UINT32_MAX;
		wake(simulation, waiter, runner);
	}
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
		wake(simulation, worker, giver);
}

// Does what the scheduler now asks for. A root that has begun to wait is the first of the workers.
static void dispatch(struct simulation *simulation, const struct runner *giver, bool lends_itself)
{
	struct scheduler *scheduler = &simulation->scheduler;
	while (scheduler->freed_counters.count)
		add(simulation, giver, scheduler->freed_counters.items[--scheduler->freed_counters.count]);
	for (uint32_t team; can_add_runner(simulation) && (team = scheduler_call_worker(scheduler));
	     lends_itself = false)
		start_worker(simulation, giver, team, lends_itself);
}

static bool join(struct simulation *simulation, struct runner *runner, const struct op *op)
{
	if (scheduler_join(&simulation->scheduler, op->subject, op->amount))
		return true;
	dispatch(simulation, runner, true);
	return await(simulation, runner, op->amount, simulation->tallies[op->amount].value + 1);
}

// Returns false if there is none, and the worker has ended.
static bool next_job(struct simulation *simulation, struct runner *worker)
{
	worker->job = scheduler_next_job(&simulation->scheduler, worker->team, worker->job);
	dispatch(simulation, worker, false);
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

static bool act(struct simulation *simulation, struct runner *runner, const struct op *op)
{
	switch (op->action) {
	case ACTION_LOCK:
		return take_lock(simulation, runner, op);
	case ACTION_UNLOCK:
		give_lock(simulation, runner, op->subject);
		return true;
	case ACTION_ADD:
		add(simulation, runner, op->subject);
		return true;
	case ACTION_AWAIT:
		return await(simulation, runner, op->subject, op->amount);
	case ACTION_POLL:
		return await(simulation, runner, op->subject, 1);
	case ACTION_TAKE:
		return take(simulation, runner, op);
	case ACTION_LOAD:
		simulation->load += op->amount / 1000.0 - runner->load;
		runner->load = op->amount / 1000.0;
		return true;
	case ACTION_STAMP:
		simulation->stamps_ns[op->subject] = (double)simulation->plan->model->from_ns + simulation->now_ns;
		return true;
	case ACTION_JOIN:
		return join(simulation, runner, op);
	case ACTION_FINISH:
		scheduler_finish(&simulation->scheduler, op->subject);
		dispatch(simulation, runner, false);
		return true;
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

// These two return whether the operation, or this part of it, took no time.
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

static void add_extra(struct simulation *simulation, const struct runner *like)
{
	struct runner *extra = add_runner(simulation, like);
	extra->round = like->round;
	extra->is_extra = true;
	vec_push(&simulation->ready, extra->number);
}

static void start_shift(struct simulation *simulation, struct runner *runner)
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

// Gives the runner its next task, or sends it back to its own program. Returns false if it must wait or has ended.
static bool next_task(struct simulation *simulation, struct runner *runner)
{
	const struct plan *plan = simulation->plan;
	const struct round *round = runner->round;
	struct round_state *state = &simulation->rounds[round - plan->rounds.items];
	if (runner->is_spare) {
		runner->is_spare = false;
		if (state->taken < round->task_count && !await(simulation, runner, round->all_taken, 1))
			return false;
	}
	if (state->taken < round->task_count) {
		const struct pool_task *task = &plan->tasks.items[round->first_task + state->taken];
		runner->op = plan->programs[task->thread].ops.items + task->first_op;
		runner->end = plan->programs[task->thread].ops.items + task->end_op;
		if (++state->taken == round->task_count)
			add(simulation, runner, round->all_taken);
		return true;
	}
	if (runner->is_extra) {
		add(simulation, runner, round->extras_done);
		vec_push(&simulation->idle_extras, runner->number);
		runner->has_ended = true;
		return false;
	}
	// Whoever waits for the pool waits for its recorded threads, so the last of those waits for the added ones.
	if (state->left + 1 == round->members && !await(simulation, runner, round->extras_done, state->extras))
		return false;
	state->left++;
	const struct program *program = &plan->programs[runner->thread];
	runner->round = NULL;
	runner->op = program->ops.items + program->shifts.items[runner->shifts_done - 1].end_op;
	runner->end = program->ops.items + program->ops.count;
	return true;
}

static void end_thread(struct simulation *simulation, struct runner *runner)
{
	runner->has_ended = true;
	simulation->load -= runner->load;
	if (simulation->plan->programs[runner->thread].last_team) {
		scheduler_lend(&simulation->scheduler, simulation->plan->programs[runner->thread].last_team);
		dispatch(simulation, runner, true);
	}
	if (!simulation->plan->programs[runner->thread].is_essential)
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
		if (runner->spreading) {
			if (!spend_spread(simulation, runner))
				return;
		} else if (op == runner->end) {
			if (!runner->round && !runner->team)
				return end_thread(simulation, runner);
			if (!(runner->team ? next_job(simulation, runner) : next_task(simulation, runner)))
				return;
		} else if (runner->is_acting) {
			runner->is_acting = false;
			runner->op++;
			if (op->work_ns > 0 && !spend(simulation, runner, op))
				return;
		} else if (is_at_shift(simulation, runner)) {
			start_shift(simulation, runner);
		} else if (op->skipped & rules) {
			runner->op++;
		} else {
			runner->is_acting = true;
			if (!act(simulation, runner, op))
				return;
		}
	}
}

// Nobody can move: a waiter for a lock goes first, and else the one whose counter lacks least.
static void end_stall(struct simulation *simulation)
{
	uint32_t team = can_add_runner(simulation) ? scheduler_force_worker(&simulation->scheduler) : 0;
	if (team) {
		const struct runner *root =
			&simulation->runners.items[simulation->plan->model->tasks.teams.items[team].root];
		return start_worker(simulation, root, team, true);
	}
	struct runner *best = NULL;
	int64_t least = INT64_MAX;
	vec_each(runner, &simulation->runners) {
		int64_t lacking = runner->lock ? 0 : (int64_t)runner->need - simulation->tallies[runner->counter].value;
		// The waits for a start or an end are the ones that are certain.
		if (runner->counter && simulation->plan->counters.items[runner->counter].kind != COUNTER_QUEUE)
			lacking +=
				(int64_t)(simulation->plan->counters.items[runner->counter].kind ==
								  COUNTER_THREAD_END ||
							  runner->op ==
								  simulation->plan->programs[runner->thread].ops.items
						  ? 2
						  : 1)
				<< 32;
		if ((runner->lock || runner->counter) && lacking < least) {
			best = runner;
			least = lacking;
		}
	}
	simulation->stalls++;
	if (best)
		let_through(simulation, best);
	else
		simulation->essential = 0;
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
		.locks = must_calloc(model->objects.count, sizeof *simulation->locks),
		.tallies = must_calloc(plan->counters.count, sizeof *simulation->tallies),
		.deliveries = must_calloc(plan->delivery_count, sizeof *simulation->deliveries),
		.tickets = must_calloc(plan->gates.count, sizeof *simulation->tickets),
		.rounds = must_calloc(plan->rounds.count, sizeof *simulation->rounds),
		.cores = options.change->cores > 0 ? options.change->cores : model->cores,
		.wake_ns = plan->wake_ns * wake_factors[options.rules],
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
		simulation->essential += program->is_essential;
		vec_push(&simulation->ready, thread);
	}
	scheduler_init(&simulation->scheduler, plan, change);
	dispatch(simulation, &simulation->runners.items[1], false);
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
	while (simulation.essential) {
		bool is_ready = simulation.ready.count > 0;
		if (!is_ready && !simulation.working.count && !simulation.sleeping.count) {
			end_stall(&simulation);
			continue;
		}
		uint32_t next = is_ready ? simulation.ready.items[--simulation.ready.count] : pass_time(&simulation);
		advance(&simulation, &simulation.runners.items[next]);
	}
	// Callers round it to whole nanoseconds, which must fit however much slower the question makes the run.
	struct outcome outcome = { MIN(simulation.now_ns, 0x1p62), simulation.stalls };
	if (options.course)
		vec_each(step, &options.course->steps)
			step->to_ns = step->to_ns < 0 ? outcome.wall_ns : step->to_ns;
	simulation_deinit(&simulation);
	return outcome;
}
