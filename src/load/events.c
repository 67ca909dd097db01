// Brings one thread's events into the shape that the model promises: a start and an end, each wait followed by its
// resume, and each release or leave after its acquire or enter.
#include "load/draft.h"

#include <string.h>

// Locks and regions held at once. The oldest of more is forgotten.
enum {
	MAX_OPEN = 64
};

// Makes a wait and the resume that was read for it agree.
static void pair(struct event *wait, struct event *resume)
{
	if (waits_for_thread(wait))
		resume->value = wait->value = resume->stack ? resume->stack : wait->value;
	else if (wait->call == CALL_CONDITION)
		resume->value = wait->value;
	else if (wait->call == CALL_ACCEPT)
		resume->value = resume->object;
	wait->object = wait->object ? wait->object : resume->object;
	wait->flags |= resume->flags | (wait->call == CALL_READ_LOCK ? EVENT_SHARED : 0);
	wait->status = resume->status;
	*resume = (struct event){ .time_ns = resume->time_ns,
				  .object = wait->object,
				  .stack = wait->stack,
				  .value = resume->value,
				  .kind = EVENT_RESUME,
				  .call = wait->call,
				  .status = wait->status,
				  .flags = wait->flags };
}

// A signal handler, or the thread that a call starts, shows up inside the call. Since only the end of the call is of
// interest then, its beginning moves to after what came inside it, and the time before becomes unexplained or work.
static uint64_t pair_calls(struct thread *thread)
{
	struct event *events = thread->events.items;
	struct event wait = { 0 };
	bool is_open = false;
	uint64_t unmatched = 0;
	size_t kept = 0;
	for (size_t i = 0; i < thread->events.count; i++) {
		struct event event = events[i];
		if (event.kind == EVENT_WAIT) {
			unmatched += is_open;
			wait = event;
			is_open = true;
		} else if (event.kind != EVENT_RESUME) {
			events[kept++] = event;
			wait.time_ns = event.time_ns;
		} else if (is_open) {
			pair(&wait, &event);
			events[kept++] = wait;
			events[kept++] = event;
			is_open = false;
		} else {
			unmatched += kept > 0;
		}
	}
	thread->events.count = kept;
	if (is_open) {
		struct event resume = { .time_ns = MAX(thread->to_ns, wait.time_ns),
					.status = STATUS_INTERRUPTED,
					.flags = EVENT_UNFINISHED };
		pair(&wait, &resume);
		vec_push(&thread->events, wait);
		vec_push(&thread->events, resume);
	}
	return unmatched;
}

struct open_list {
	struct event *items[MAX_OPEN];
	size_t count;
};

static void forget(struct event *event)
{
	if (event->kind == EVENT_WAIT || event->kind == EVENT_RESUME)
		event->flags |= EVENT_UNMATCHED;
	else
		*event = (struct event){ .time_ns = event->time_ns, .kind = EVENT_MARK };
}

static uint32_t opened_by(const struct model *model, const struct event *event)
{
	return event->kind == EVENT_ENTER ? event->object : event_lock_taken(model, event);
}

static void remove_open(struct open_list *open, size_t at)
{
	memmove(&open->items[at], &open->items[at + 1],
		(--open->count - at) * sizeof open->items[0]); // NOLINT(bugprone-sizeof-expression)
}

// Labels are told apart by name.
static bool is_same(const struct model *model, uint32_t a, uint32_t b)
{
	const struct object *objects = model->objects.items;
	return a == b || (objects[a].kind == OBJECT_LABEL && objects[b].kind == OBJECT_LABEL &&
			  objects[a].name == objects[b].name);
}

// Follows what is held through the events before `end`. Returns the number of releases of locks that were not held.
static uint64_t balance(const struct draft *draft, struct thread *thread, struct open_list *open, size_t first,
			size_t end)
{
	const struct model *model = draft->model;
	uint64_t unmatched = 0;
	for (size_t i = first; i < end; i++) {
		struct event *event = &thread->events.items[i];
		uint32_t closed = event->kind == EVENT_LEAVE ? event->object : event_lock_given(model, event);
		if (opened_by(model, event)) {
			if (open->count == MAX_OPEN) {
				if (open->items[0]->kind == EVENT_ENTER)
					draft_of(draft, thread)->unbalanced_region = open->items[0]->object;
				forget(open->items[0]);
				remove_open(open, 0);
			}
			open->items[open->count++] = event;
		} else if (closed) {
			size_t at = open->count;
			while (at && !is_same(model, opened_by(model, open->items[at - 1]), closed))
				at--;
			if (at) {
				remove_open(open, at - 1);
				continue;
			}
			if (event->kind == EVENT_LEAVE)
				draft_of(draft, thread)->unbalanced_region = closed;
			else
				unmatched++;
			bool is_release = event->kind == EVENT_RELEASE;
			forget(event);
			if (is_release)
				event->object = closed;
		}
	}
	return unmatched;
}

// Ends the events at the thread's end, in the middle of a call if need be.
static void cut_end(struct thread *thread)
{
	size_t count = count_until(&thread->events, thread->to_ns);
	if (count && thread->events.items[count - 1].kind == EVENT_WAIT) {
		struct event *resume = &thread->events.items[count++];
		resume->time_ns = thread->to_ns;
		resume[-1].flags = resume->flags |= EVENT_UNFINISHED;
		resume[-1].status = resume->status = STATUS_INTERRUPTED;
		if (resume->call != CALL_CONDITION && !waits_for_thread(resume))
			resume->value = 0;
	}
	thread->events.count = count;
	thread->samples.count = count_until(&thread->samples, thread->to_ns);
}

// Replaces the events before `first` by the start, and by the taking of whatever they left held.
static void cut_start(const struct model *model, struct thread *thread, size_t first, const struct open_list *open)
{
	struct event head[MAX_OPEN + 1] = { { .time_ns = thread->from_ns, .kind = EVENT_START } };
	for (size_t i = 0; i < open->count; i++) {
		const struct event *taken = open->items[i];
		head[i + 1] = (struct event){ .time_ns = thread->from_ns,
					      .object = opened_by(model, taken),
					      .stack = taken->stack,
					      .kind = taken->kind == EVENT_ENTER ? EVENT_ENTER : EVENT_ACQUIRE,
					      .flags = taken->flags & EVENT_SHARED };
	}
	size_t head_count = open->count + 1;
	size_t rest = thread->events.count - first;
	vec_reserve(&thread->events, head_count + rest + 1);
	memmove(thread->events.items + head_count, thread->events.items + first, rest * sizeof head[0]);
	memcpy(thread->events.items, head, head_count * sizeof head[0]);
	thread->events.count = head_count + rest;
	if (rest)
		thread->events.items[head_count].time_ns =
			MAX(thread->events.items[head_count].time_ns, thread->from_ns);

	size_t early = count_until(&thread->samples, thread->from_ns - 1);
	if (early)
		memmove(thread->samples.items, thread->samples.items + early,
			(thread->samples.count - early) * sizeof *thread->samples.items);
	thread->samples.count -= early;
}

// Sleeps until a point in time are a schedule only if the points are evenly spaced whatever was done between them.
static void settle_pacing(struct thread *thread)
{
	struct event *previous[2] = { NULL, NULL };
	size_t steady = 0;
	size_t count = 0;
	vec_each(event, &thread->events) {
		if (event->kind != EVENT_WAIT || !(event->flags & EVENT_PACED))
			continue;
		if (previous[0]) {
			int64_t bend_ns = nap_end_ns(event) - 2 * nap_end_ns(previous[1]) + nap_end_ns(previous[0]);
			steady += llabs(bend_ns) <= 4000;
			count++;
		}
		previous[0] = previous[1];
		previous[1] = event;
	}
	if (previous[1] && 2 * steady <= count)
		vec_each(event, &thread->events)
			event->flags &= (uint8_t)~EVENT_PACED;
}

// This must outlast a cut, since the calls that follow do not show which end of a connection is the server's.
static void note_connections(const struct model *model, const struct thread *thread)
{
	vec_each(event, &thread->events) {
		// Relaxed: threads are settled in parallel, and these are read once all have been.
		if (event->kind == EVENT_RESUME && event->call == CALL_ACCEPT && event->status == STATUS_OK &&
		    event->value)
			__atomic_store_n(&model->objects.items[event->value].listener, event->object, __ATOMIC_RELAXED);
		else if (event->kind == EVENT_RESUME && event->call == CALL_CONNECT && event->object)
			__atomic_store_n(&model->objects.items[event->object].has_connected, true, __ATOMIC_RELAXED);
	}
}

uint64_t settle_events(const struct draft *draft, struct thread *thread)
{
	const struct model *model = draft->model;
	struct draft_thread *known = draft_of(draft, thread);
	sort_by_time(&thread->events);
	uint64_t unmatched = pair_calls(thread);
	note_connections(model, thread);
	cut_end(thread);

	size_t first = count_until(&thread->events, thread->from_ns - 1);
	first -= first && thread->events.items[first - 1].kind == EVENT_WAIT;
	struct open_list open = { 0 };
	balance(draft, thread, &open, 0, first);
	cut_start(model, thread, first, &open);

	open.count = 0;
	uint64_t strays = balance(draft, thread, &open, 0, thread->events.count);
	for (size_t i = 0; i < open.count; i++)
		if (open.items[i]->kind == EVENT_ENTER && known->has_exit)
			known->unbalanced_region = open.items[i]->object;
	vec_push(&thread->events, (struct event){ .time_ns = thread->to_ns, .kind = EVENT_END });
	settle_pacing(thread);
	// A forked child releases what its parent held, and a late recording misses what was taken before it.
	bool is_forked = thread->parent && thread->leader == thread_number(model, thread);
	return unmatched + (known->has_start && !is_forked ? strays : 0);
}

void warn_of_open_regions(const struct draft *draft)
{
	struct map warned = { 0 };
	vec_each(thread, &draft->threads) {
		const char *name = draft->model->objects.items[thread->unbalanced_region].name;
		size_t count = warned.count;
		if (thread->unbalanced_region && map_number(&warned, (uintptr_t)name, 0) > count)
			model_warn(draft->model,
				   "region '%s' is unbalanced, and counts as closed at its thread's end; give each "
				   "TAUT_BEGIN its TAUT_END on the same thread",
				   name);
	}
	map_deinit(&warned);
}
