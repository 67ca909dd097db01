#include "analysis/locks/ledger.h"

#include "base/memory.h"

#include <string.h>

struct member {
	double held_ns;
	i64_vec strays_ns; // When threads that did not hold it let it go.
	bool is_used, is_contended;
};

// How a family of futexes is used.
struct futex_habit {
	int64_t waits, handed_on;
	bool is_condition;
};

struct held {
	struct lock_hold hold;
	uint32_t depth;
};

struct clerk {
	struct ledger *ledger;
	const struct model *model;
	struct member *members;     // By object.
	struct futex_habit *habits; // By family.
	uint32_t *numbers;          // By family: its place in the ledger, plus one.
	VEC(struct held) held;      // By the thread being read.
};

static struct lock_family *family_of(struct clerk *clerk, uint32_t lock)
{
	const struct object *object = &clerk->model->objects.items[lock];
	uint32_t *number = &clerk->numbers[object->family];
	if (!*number) {
		vec_push(&clerk->ledger->families,
			 (struct lock_family){ .object = object->family, .is_futex = object->kind == OBJECT_FUTEX });
		*number = (uint32_t)clerk->ledger->families.count;
	}
	struct lock_family *family = &clerk->ledger->families.items[*number - 1];
	family->instances += !clerk->members[lock].is_used;
	clerk->members[lock].is_used = true;
	return family;
}

// Rust's Condvar is a futex that is often waited on and woken by the same threads, like a lock.
static bool is_in_condition(const struct code *code, uint32_t stack)
{
	for (; stack && stack_frame(code, stack)->is_standard; stack = stack_caller(code, stack))
		if (strcasestr(stack_function(code, stack)->name, "condvar"))
			return true;
	return false;
}

// Whoever gets a futex lock after a wait must wake the next when it lets go. A thread that waits for an event does not.
static void learn_habits(struct clerk *clerk, const struct thread *thread)
{
	struct map has_waited = { 0 };
	vec_each(event, &thread->events) {
		const struct object *object = event_object(clerk->model, event);
		if (object->kind != OBJECT_FUTEX)
			continue;
		struct futex_habit *habit = &clerk->habits[object->family];
		bool was_waiting = map_get(&has_waited, event->object, 0);
		if (event->kind == EVENT_WAIT && !was_waiting) {
			habit->is_condition |= !habit->waits && is_in_condition(&clerk->model->code, event->stack);
			habit->waits++;
			map_set(&has_waited, event->object, 0, 1);
		} else if (event->kind == EVENT_WAKE && was_waiting) {
			habit->handed_on += !(event->flags & EVENT_ALL);
			map_set(&has_waited, event->object, 0, 0);
		}
	}
	map_deinit(&has_waited);
}

static bool is_lock(const struct clerk *clerk, uint32_t number)
{
	const struct object *object = &clerk->model->objects.items[number];
	const struct futex_habit *habit = &clerk->habits[object->family];
	return object_is_lock(object) ||
	       (object->kind == OBJECT_FUTEX && !habit->is_condition && 2 * habit->handed_on >= habit->waits);
}

static void note_wait(struct clerk *clerk, struct lock_wait wait)
{
	if (!is_lock(clerk, wait.lock))
		return;
	struct lock_family *family = family_of(clerk, wait.lock);
	clerk->members[wait.lock].is_contended = true;
	family->contended++;
	family->wait_ns += (double)(wait.to_ns - wait.from_ns);
	lengths_add(&family->waits, 1, wait.to_ns - wait.from_ns);
	vec_push(&family->all_waits, wait);
}

// A thread that a condition has woken may block again, for the mutex.
static void note_wait_after_condition(struct clerk *clerk, const struct thread *thread, const struct event *resume)
{
	for (size_t i = count_until(&thread->blocks, resume[-1].time_ns - 1);
	     i < thread->blocks.count && thread->blocks.items[i].from_ns < resume->time_ns; i++) {
		const struct block *block = &thread->blocks.items[i];
		if (block->call == CALL_LOCK) {
			note_wait(clerk, (struct lock_wait){ block->from_ns, resume->time_ns, block->object,
							     resume->stack, thread_number(clerk->model, thread) });
			return;
		}
	}
}

static void read_waits(struct clerk *clerk, const struct thread *thread)
{
	vec_each(event, &thread->events) {
		if (event->kind == EVENT_MARK && event->object)
			vec_push(&clerk->members[event->object].strays_ns, event->time_ns);
		if (event->kind != EVENT_RESUME)
			continue;
		if (event->call == CALL_LOCK || event->call == CALL_READ_LOCK || event->call == CALL_FUTEX)
			note_wait(clerk, (struct lock_wait){ event[-1].time_ns, event->time_ns, event->object,
							     event->stack, thread_number(clerk->model, thread) });
		else if (event->call == CALL_CONDITION)
			note_wait_after_condition(clerk, thread, event);
	}
}

static void note_hold(struct clerk *clerk, struct lock_hold hold)
{
	struct lock_family *family = family_of(clerk, hold.lock);
	int64_t length_ns = hold.to_ns - hold.from_ns;
	family->hold_ns += (double)length_ns;
	family->has_readers |= hold.is_shared;
	clerk->members[hold.lock].held_ns += (double)length_ns;
	family->busiest_ns = MAX(family->busiest_ns, clerk->members[hold.lock].held_ns);
	lengths_add(&family->holds, 1, length_ns);
	if (clerk->members[hold.lock].is_contended)
		vec_push(&family->contended_holds, hold);
}

// Ends the hold if another thread had let the lock go by then.
static bool end_if_passed_on(struct clerk *clerk, struct lock_hold hold, int64_t time_ns)
{
	const i64_vec *strays_ns = &clerk->members[hold.lock].strays_ns;
	size_t next = count_until(strays_ns, hold.from_ns);
	if (hold.is_shared || next == strays_ns->count || strays_ns->items[next] > time_ns)
		return false;
	hold.to_ns = strays_ns->items[next];
	note_hold(clerk, hold);
	family_of(clerk, hold.lock)->is_passed_on = true;
	return true;
}

static struct held *find_held(struct clerk *clerk, uint32_t lock, int64_t time_ns)
{
	for (size_t i = clerk->held.count; i--;) {
		struct held *held = &clerk->held.items[i];
		if (held->hold.lock != lock)
			continue;
		if (!end_if_passed_on(clerk, held->hold, time_ns))
			return held;
		*held = clerk->held.items[--clerk->held.count];
	}
	return NULL;
}

static void take(struct clerk *clerk, const struct thread *thread, const struct event *event, uint32_t lock)
{
	// What was taken before the trace's beginning is no acquisition within it.
	family_of(clerk, lock)->acquisitions += !clerk->model->is_partial || event->time_ns > clerk->model->from_ns;
	struct held *held = find_held(clerk, lock, event->time_ns);
	if (held)
		held->depth++;
	else
		vec_push(&clerk->held, (struct held){ .hold = { .from_ns = event->time_ns,
								.lock = lock,
								.thread = thread_number(clerk->model, thread),
								.stack = event->stack,
								.is_shared = event->flags & EVENT_SHARED },
						      .depth = 1 });
}

static void give(struct clerk *clerk, int64_t time_ns, uint32_t lock)
{
	struct held *held = find_held(clerk, lock, time_ns);
	if (!held || --held->depth)
		return;
	held->hold.to_ns = time_ns;
	note_hold(clerk, held->hold);
	*held = clerk->held.items[--clerk->held.count];
}

static void note_batch(struct clerk *clerk, uint32_t lock, const union detail *detail)
{
	struct lock_family *family = family_of(clerk, lock);
	family->acquisitions += detail->batch.count;
	family->counted += detail->batch.count;
	family->hold_ns += (double)detail->batch.held_ns;
	clerk->members[lock].held_ns += (double)detail->batch.held_ns;
	family->busiest_ns = MAX(family->busiest_ns, clerk->members[lock].held_ns);
	lengths_add(&family->holds, detail->batch.count, detail->batch.held_ns);
}

static void read_holds(struct clerk *clerk, const struct thread *thread)
{
	const struct model *model = clerk->model;
	vec_each(event, &thread->events) {
		uint32_t taken = event_lock_taken(model, event);
		uint32_t given = event_lock_given(model, event);
		if (taken && object_is_lock(&model->objects.items[taken]))
			take(clerk, thread, event, taken);
		else if (given)
			give(clerk, event->time_ns, given);
		else if (event->kind == EVENT_BATCH && object_is_lock(event_object(model, event)))
			note_batch(clerk, event->object, &thread->details.items[event->value]);
		else if (event->kind == EVENT_BUSY && object_is_lock(event_object(model, event)))
			family_of(clerk, event->object)->failed_tries += event->value;
	}
	vec_each(held, &clerk->held) {
		if (end_if_passed_on(clerk, held->hold, model->to_ns))
			continue;
		held->hold.to_ns = thread->to_ns;
		note_hold(clerk, held->hold);
		vec_push(&clerk->ledger->open_holds, held->hold);
	}
	clerk->held.count = 0;
}

static int compare_families(const void *left, const void *right)
{
	const struct lock_family *a = left;
	const struct lock_family *b = right;
	if (a->wait_ns != b->wait_ns)
		return COMPARE(b->wait_ns, a->wait_ns);
	return a->hold_ns != b->hold_ns ? COMPARE(b->hold_ns, a->hold_ns) : COMPARE(a->object, b->object);
}

void ledger_init(struct ledger *ledger, const struct model *model)
{
	*ledger = (struct ledger){ .model = model };
	struct clerk clerk = { .ledger = ledger,
			       .model = model,
			       .members = must_calloc(model->objects.count, sizeof *clerk.members),
			       .habits = must_calloc(model->objects.count, sizeof *clerk.habits),
			       .numbers = must_calloc(model->objects.count, sizeof *clerk.numbers) };
	threads_each(thread, model)
		learn_habits(&clerk, thread);
	threads_each(thread, model)
		read_waits(&clerk, thread);
	for (size_t i = 0; i < model->objects.count; i++)
		vec_sort(&clerk.members[i].strays_ns, compare_times);
	threads_each(thread, model)
		read_holds(&clerk, thread);
	for (size_t i = 0; i < model->objects.count; i++)
		vec_deinit(&clerk.members[i].strays_ns);
	vec_sort(&ledger->families, compare_families);
	free(clerk.members);
	free(clerk.habits);
	free(clerk.numbers);
	vec_deinit(&clerk.held);
}

void ledger_deinit(struct ledger *ledger)
{
	vec_each(family, &ledger->families) {
		lengths_deinit(&family->waits);
		lengths_deinit(&family->holds);
		vec_deinit(&family->all_waits);
		vec_deinit(&family->contended_holds);
	}
	vec_deinit(&ledger->families);
	vec_deinit(&ledger->open_holds);
}
