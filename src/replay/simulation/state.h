// What the parts of the simulation share.
#pragma once

#include "replay/alarms.h"
#include "replay/simulation.h"
#include "replay/tasks/scheduler.h"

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
	const struct op *owed; // The cost of contention, to be paid before it goes on.
	bool has_spun;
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
	double first_done_ns;
	size_t blocked_on[COUNTER_BARRIER + 1];
};

// Its end is filled in when the runner next moves.
static inline void begin_step(struct simulation *simulation, struct runner *runner, enum step_kind kind, uint32_t part,
			      uint32_t lock)
{
	struct course *course = simulation->options.course;
	if (!course)
		return;
	vec_push(&course->steps, (struct step){ simulation->now_ns, -1, runner->last_step, runner->thread,
						runner->number, part, lock, (uint8_t)kind, false, false });
	runner->last_step = (uint32_t)course->steps.count;
}

static inline void sleep_until(struct simulation *simulation, const struct runner *runner, double time_ns)
{
	alarms_add(&simulation->sleeping, runner->number, time_ns);
}

static inline void set_spin_load(struct simulation *simulation, struct runner *runner, double load)
{
	simulation->spin_load += load - runner->spin_load;
	runner->spin_load = load;
}

// In waits.c. Those that return something say whether the runner can go on at once.

void waits_wake(struct simulation *simulation, struct runner *runner, const struct runner *waker);
bool waits_await(struct simulation *simulation, struct runner *runner, uint32_t counter, int64_t need);
void waits_add(struct simulation *simulation, const struct runner *giver, uint32_t counter);
bool waits_take(struct simulation *simulation, struct runner *runner, const struct op *op);
// A lock goes to whoever comes first, which need not be the waiter that was woken for it.
bool waits_take_lock(struct simulation *simulation, struct runner *runner, const struct op *op);
void waits_give_lock(struct simulation *simulation, struct runner *runner, uint32_t object);
// Nobody can move: a waiter for a lock goes first, and else the one whose counter lacks least.
void waits_end_stall(struct simulation *simulation);

// In workers.c.

// Does what the scheduler now asks for. A root that has begun to wait is the first of the workers.
void workers_dispatch(struct simulation *simulation, const struct runner *giver, bool lends_itself);
bool workers_join(struct simulation *simulation, struct runner *runner, const struct op *op);
// Returns false if there is none, and the worker has ended.
bool workers_next_job(struct simulation *simulation, struct runner *worker);
void workers_start_shift(struct simulation *simulation, struct runner *runner);
// Gives the runner its next task, or sends it back to its own program. Returns false if it must wait or has ended.
bool workers_next_task(struct simulation *simulation, struct runner *runner);
// When nobody can move, returns whether a team had a task to start all the same.
bool workers_force_one(struct simulation *simulation);
