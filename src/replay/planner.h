// The making of a plan. Each rule reads the model and leaves orders: operations to be placed beside given events.
// compile_threads() then turns events and orders into programs, and find_pools() cuts those into tasks.
#pragma once

#include "replay/plan.h"

// Relative to the event's own action; a gate comes after whatever the same visit gives beforehand.
enum moment {
	MOMENT_BEFORE,
	MOMENT_GATE,
	MOMENT_AFTER,
	MOMENT_LAST // After all that the event gives.
};

struct order {
	uint32_t event, sequence;
	uint32_t subject, amount;
	uint8_t moment, action, skipped;
};

// An operation at which a pool's thread may be taking its next task, or that ends a round.
struct take {
	int64_t time_ns;
	int64_t passed_ns; // Later, if the thread then waited on one of the lock's conditions.
	uint64_t source;   // A gate, or a lock and a site; 0 for a barrier or a join.
	uint32_t op, object;
	uint32_t sole_giver; // See struct gate.
	bool is_gate;
};

// What a wait for a timer was.
enum timer {
	TIMER_PLAIN,
	TIMER_FIRST_BEAT, // Of a schedule.
	TIMER_BEAT,
	TIMER_LATE_BEAT, // The one before it was missed.
	TIMER_GAVE_UP,   // A time-out, for something that another thread gave later.
};

struct thread_notes {
	VEC(struct order) orders;
	VEC(struct take) takes;
	bool *is_idle;   // By block: it only waited for an arrival. NULL if none did.
	uint8_t *timers; // By block. NULL if all are plain.
	uint32_t group;  // Threads of one group start in one function and use much the same objects.
};

struct planner {
	struct plan *plan;
	const struct model *model;
	struct thread_notes *notes; // By thread.
	bool *is_monitor;           // By object: a mutex that goes with a condition.
	struct map event_counters;
	double oversleep_ns; // How late a sleep usually ends.
};

static inline const struct event *event_at(const struct planner *planner, struct place place)
{
	return &planner->model->threads.items[place.thread].events.items[place.event];
}

// The thread's last event at or before the time.
struct place place_at(const struct planner *planner, uint32_t thread, int64_t time_ns);
// The same, but not the end of a call that began at that very time.
struct place source_at(const struct planner *planner, uint32_t thread, int64_t time_ns);

uint32_t planner_add_counter(struct planner *planner, enum counter_kind kind);
// The gate takes the `need_count` needs that were added last.
uint32_t planner_add_gate(struct planner *planner, struct gate gate);
void planner_order(struct planner *planner, struct place place, enum moment moment, struct order order);

// The counter that becomes 1 when the event has happened.
uint32_t planner_event_counter(struct planner *planner, struct place place);
void planner_add_edge(struct planner *planner, struct place from, struct place to, uint8_t skipped);

// One use of an object.
struct use {
	int64_t time_ns;
	struct place place;
};

typedef VEC(struct use) use_vec;

// By object, in time order: the events that `is_wanted`. Free it with uses_destroy().
use_vec *uses_create(const struct model *model, bool (*is_wanted)(const struct model *, const struct event *));
void uses_destroy(const struct model *model, use_vec *uses);

// Whether they were made by more than one thread.
bool uses_are_shared(const use_vec *uses);

// The rules, in their order.
void measure_wake_ups(struct planner *planner); // wake_ups.c
void group_threads(struct planner *planner);    // groups.c
void find_endings(struct planner *planner);     // endings.c
void plan_edges(struct planner *planner);       // edges.c: starts, joins, children, and the model's own.
void plan_tokens(struct planner *planner);      // tokens.c: semaphores and barriers.
void plan_streams(struct planner *planner);     // streams.c
void plan_monitors(struct planner *planner);    // monitors.c
void plan_messages(struct planner *planner);    // messages.c
void plan_service(struct planner *planner);     // service/service.c
void plan_timers(struct planner *planner);      // timers.c
void plan_strands(struct planner *planner);     // tasks/task_plan.c
void compile_threads(struct planner *planner);  // compile.c
void gather_strands(struct planner *planner);   // tasks/task_plan.c
void find_pools(struct planner *planner);       // pools.c
