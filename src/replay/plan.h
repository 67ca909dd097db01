// A recorded run as a program that can be run again: for each thread a list of operations, and the locks, counters and
// pools between them. A plan is made once and then only read.
#pragma once

#include "model/model.h"
#include "replay/service/service.h"
#include "replay/tasks/task_plan.h"

enum {
	NOT_IN_LIKELY = 1 << RULES_LIKELY,
	NOT_IN_TIGHT = 1 << RULES_TIGHT,
	NOT_IN_LOOSE = 1 << RULES_LOOSE
};

enum action {
	ACTION_NONE,
	ACTION_LOCK, // `subject` is the lock's object; `amount` is 1 to share it.
	ACTION_UNLOCK,
	ACTION_ADD,    // Adds one to the counter `subject`.
	ACTION_AWAIT,  // Waits until it has reached `amount`.
	ACTION_POLL,   // The same for 1, but notices only at a multiple of `amount` microseconds.
	ACTION_TAKE,   // Passes the gate `subject`, with the ticket `amount` or, for NEXT_TICKET, the next one.
	ACTION_LOAD,   // Until further notice the thread uses `amount` thousandths of a core while it waits.
	ACTION_STAMP,  // Notes the time, in place `subject`.
	ACTION_ARRIVE, // Waits for the service's arrival `subject`.
	// An await for the reply after which a client opens its next connection. A flood has clients enough.
	ACTION_RECONNECT,
	ACTION_JOIN,   // Waits, at the counter `amount`, until the strand `subject` is ready.
	ACTION_FINISH, // Ends that strand.
	ACTION_STRAND, // Only while the plan is made: the thread turns to it.
	// These two last for `work_ns` without a core, instead of working.
	ACTION_SLEEP, // And for `amount` nanoseconds that nothing can shorten.
	ACTION_PACE, // Or, if `amount` is not 0, until that many microseconds after the last such sleep was due to end.
};

enum {
	NEXT_TICKET = INT32_MAX,
	NO_TICKET = INT32_MAX - 1
};

// An action, and then work on a core.
struct op {
	float work_ns;
	uint32_t part; // What the work consists of.
	uint32_t subject, amount;
	uint8_t action;
	uint8_t skipped; // The rules under which there is no such operation.
	bool starts_shift;
	bool is_dispatch; // It is the runtime's way to a strand.
};

// Time whose make-up is known, so that a change scales all of it alike. The first parts are the model's classes.
struct part {
	uint32_t class;
	uint32_t stack, object; // Of a wait, if `is_wait`.
	uint32_t family;        // A lock that is held though the class does not say so, or 0.
	// One segment that has samples of its own.
	uint32_t thread, first_sample, sample_count;
	uint8_t call;
	bool is_wait, is_unexplained;
	bool gave_up; // A time-out that a faster thread might have forestalled.
};

enum counter_kind {
	COUNTER_EDGE,
	COUNTER_THREAD_END,
	COUNTER_QUEUE,
	COUNTER_BARRIER
};

// A number that only grows: things put in a queue, arrivals at a barrier, an event having happened.
struct counter {
	enum counter_kind kind;
	uint32_t thread;  // Whose end it is.
	uint32_t transit; // If it counts messages.
};

// What is added to a counter of messages reaches its waiters only after a latency, which they spend spinning.
struct transit {
	float latency_ns;        // As recorded, for all its hops.
	uint32_t first_delivery; // Where the simulation notes each addition.
	uint8_t hops;
	bool is_remote;
	bool skips_own; // The last to add needs only the others.
};

// The holder of the i-th ticket may pass once the counter has reached the i-th need, less the slack.
struct gate {
	uint32_t counter;
	uint32_t first_need, need_count;
	int32_t slack[RULES_COUNT];
	uint32_t object;
	uint32_t sole_giver; // For a mailbox, which one thread waits at and one other fills: that other.
	uint32_t room; // For a bound that the program chose, such as its number of buffers: how far ahead it lets one
		       // get.
	bool is_unwaited;       // A monitor's, at which nobody had to wait.
	bool is_unproven_bound; // Room or a reused buffer that nobody waited for. It goes when the buffers grow.
	bool hands_out_work;    // Each pass takes one thing that another thread supplied, as opposed to room for one.
};

enum {
	GATE_OPEN = INT32_MAX / 2
}; // As a slack.

struct pool_task {
	uint32_t thread, first_op, end_op;
};

// Tasks that a pool's threads share, in the order in which they were taken. A pool has one round for each time that it
// ran dry.
struct round {
	uint32_t pool, first_task, task_count, members;
	uint32_t all_taken, extras_done; // Counters.
};

// A thread's turn in a round, which starts at an operation marked `starts_shift` and ends at `end_op`.
struct shift {
	uint32_t round, end_op;
};

struct pool {
	uint32_t object; // The queue or the lock that its work comes from.
	uint32_t thread; // One of its members.
	uint32_t workers, tasks;
	bool is_certain; // If not, its threads keep their own tasks unless the question is about more or fewer of them.
};

// The mean of some work that was done `count` times.
struct toll {
	struct op op;
	uint32_t count;
};

// What a lock costs on a core when it is busy: to the waiter before it blocks and after, and to whoever wakes it.
struct contention {
	struct toll spinning, resuming, waking;
};

struct program {
	VEC(struct op) ops;
	VEC(struct shift) shifts;
	float spin_load;     // The share of a core that it takes while it waits for a message.
	uint32_t last_team;  // It ends while it waits for this team, and so goes on as one of the workers.
	bool is_essential;   // The run lasts until all such threads have ended.
	bool may_be_stopped; // It ended as soon as it was joined. Under the loose rules, nothing waits for it.
	bool is_interrupted; // It was still at work when the recording was cut short.
};

struct plan {
	const struct model *model;
	struct program *programs;      // By thread.
	struct contention *contention; // By object, or NULL.
	VEC(struct part) parts;
	VEC(struct counter) counters;
	VEC(struct transit) transits;
	size_t delivery_count;
	VEC(struct gate) gates;
	VEC(int32_t) needs;
	VEC(struct pool_task) tasks;
	VEC(struct round) rounds;
	VEC(struct pool) pools;
	struct service service;
	struct task_plan task_plan;
	size_t op_count, stamp_count; // Stamps are numbered from 1.
	double wake_ns;               // From a wake-up to running, when a core is free.
	double wake_cost_ns;          // The sampler's part of that.
	double switching_ns;          // What the sampler took at all switches to and from an idle core.
	bool is_coarse;               // Hot locks were thinned out.
};

void plan_init(struct plan *plan, const struct model *model);
void plan_deinit(struct plan *plan);

// The first thread that may have worked until it was told to stop, or NULL.
const struct thread *stopped_thread(const struct plan *plan);
