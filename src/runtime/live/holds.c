#include "runtime/live/holds.h"

#include "runtime/live/ledger.h"
#include "runtime/live/places.h"
#include "runtime/live/tables.h"

static bool has_plan(void)
{
	// Pairs with the release in rig_publish(): the plan is whole.
	return atomic_load_explicit(&board()->has_plan, memory_order_acquire);
}

static void add(struct live_thread *live, uint64_t key, live_places places)
{
	if (live->hold_count == MAX_HOLDS)
		return;
	live->holds[live->hold_count] = key;
	live->hold_places[live->hold_count++] = places;
	live->inside |= places;
}

void holds_note_birth(uint64_t lock, uint64_t site)
{
	volatile struct live_birth *birth = &live_tables->births[live_hash(lock, BIRTH_BITS)];
	birth->lock = site ? lock : 0;
	birth->site = site;
}

void holds_take(struct thread *thread, uint64_t lock, uint64_t site)
{
	bool is_planned = has_plan();
	if (is_planned && !board()->plan.lock_places)
		return;
	const volatile struct live_birth *birth = &live_tables->births[live_hash(lock, BIRTH_BITS)];
	if (birth->lock != lock)
		holds_note_birth(lock, site);
	live_places places =
		is_planned ? (places_at(lock) | places_at(birth->site - 1)) & board()->plan.lock_places : 0;
	if (places)
		add(&thread->live, lock, places);
}

static live_places places_of_label(uint64_t label)
{
	live_places places = 0;
	for (unsigned place = 0; place < LIVE_PLACES; place++)
		places |= (board()->plan.labels[place] == label) << place;
	return places;
}

void holds_enter(struct thread *thread, uint64_t label)
{
	bool is_planned = has_plan();
	live_places places = is_planned ? places_of_label(label) : 0;
	if (places || !is_planned)
		add(&thread->live, label, places);
}

static void sum_up(struct live_thread *live)
{
	unsigned depth = live->task_depth < MAX_LIVE_TASKS ? live->task_depth : MAX_LIVE_TASKS;
	live->inside = depth ? live->task_places[depth - 1] : 0;
	for (unsigned at = 0; at < live->hold_count; at++)
		live->inside |= live->hold_places[at];
}

void holds_give(struct thread *thread, uint64_t key)
{
	struct live_thread *live = &thread->live;
	unsigned at = 0;
	while (at < live->hold_count && live->holds[at] != key)
		at++;
	if (at == live->hold_count)
		return;
	live->hold_count--;
	live->holds[at] = live->holds[live->hold_count];
	live->hold_places[at] = live->hold_places[live->hold_count];
	sum_up(live);
}

live_places holds_for_task(const struct thread *thread, uint64_t site)
{
	if (!has_plan())
		return 0;
	// Beneath a fork, tasks are too many to walk the stack for each.
	live_places places = !site || !board()->plan.code_places    ? 0
			     : thread->tasks.state & TASK_IS_FORKED ? places_at(site - 1) & board()->plan.code_places
								    : places_of_caller(thread, site);
	return places | (thread->live.inside & ~board()->plan.lock_places);
}

void holds_begin_task(struct thread *thread, live_places places)
{
	struct live_thread *live = &thread->live;
	if (live->task_depth < MAX_LIVE_TASKS)
		live->task_places[live->task_depth] = places;
	live->task_depth++;
	sum_up(live);
}

void holds_end_task(struct thread *thread)
{
	thread->live.task_depth -= thread->live.task_depth > 0;
	sum_up(&thread->live);
}

void holds_review(struct thread *thread)
{
	struct live_thread *live = &thread->live;
	unsigned count = live->hold_count;
	live->hold_count = 0;
	for (unsigned at = 0; at < count; at++) {
		live_places places = live->hold_places[at] ?: places_of_label(live->holds[at]);
		if (places)
			add(live, live->holds[at], places);
	}
}
