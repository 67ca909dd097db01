// Blocking on locks, counters and messages, and waking from them.
#include "replay/simulation/state.h"

#include "base/memory.h"

#include <math.h>

enum {
	MAX_CYCLE = 16
};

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

void waits_wake(struct simulation *simulation, struct runner *runner, const struct runner *waker)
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
	if (runner->counter && !plan->model->threads.items[runner->thread].is_housekeeping)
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
	waits_wake(simulation, runner, NULL);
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

bool waits_await(struct simulation *simulation, struct runner *runner, uint32_t counter, int64_t need)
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
	if (!plan->model->threads.items[runner->thread].is_housekeeping)
		simulation->blocked_on[plan->counters.items[counter].kind]++;
	line_insert(simulation, &simulation->tallies[counter].waiters, runner);
	break_cycle(simulation, runner);
	return false;
}

void waits_add(struct simulation *simulation, const struct runner *giver, uint32_t counter)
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
		waits_wake(simulation, waiter, giver);
	}
}

bool waits_take(struct simulation *simulation, struct runner *runner, const struct op *op)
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
	return waits_await(simulation, runner, gate->counter, need - gate->slack[simulation->options.rules]);
}

bool waits_take_lock(struct simulation *simulation, struct runner *runner, const struct op *op)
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
		runner->has_spun = false;
		return true;
	}
	runner->is_acting = false;
	if (simulation->plan->contention && !runner->has_spun) {
		runner->owed = &simulation->plan->contention[op->subject].spinning.op;
		return runner->has_spun = true;
	}
	runner->lock = op->subject;
	line_insert(simulation, &lock->waiters, runner);
	break_cycle(simulation, runner);
	return false;
}

void waits_give_lock(struct simulation *simulation, struct runner *runner, uint32_t object)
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
		if (simulation->plan->contention) {
			runner->owed = &simulation->plan->contention[object].waking.op;
			waiter->owed = &simulation->plan->contention[object].resuming.op;
		}
		waits_wake(simulation, waiter, runner);
	}
}

static int64_t lack_of(const struct simulation *simulation, const struct runner *runner)
{
	int64_t lacking = runner->lock ? 0 : (int64_t)runner->need - simulation->tallies[runner->counter].value;
	enum counter_kind kind = simulation->plan->counters.items[runner->counter].kind;
	if (!runner->counter || kind == COUNTER_QUEUE)
		return lacking;
	// The waits for a start or an end are the ones that are certain.
	bool is_certain =
		kind == COUNTER_THREAD_END || runner->op == simulation->plan->programs[runner->thread].ops.items;
	return lacking + ((int64_t)(is_certain ? 2 : 1) << 32);
}

void waits_end_stall(struct simulation *simulation)
{
	struct runner *best = NULL;
	int64_t least = INT64_MAX;
	vec_each(runner, &simulation->runners) {
		int64_t lacking = lack_of(simulation, runner);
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
