#include "load/gives.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "load/draft.h"
#include "model/sweep.h"

// How many gives a search passes over, so that it takes constant time however long a thread waited.
enum {
	MAX_PASSED = 64
};
// Locks make most events, so several jobs share them. One more job takes everything else.
enum {
	LOCK_JOBS = 2
};

struct watch {
	uint32_t waiters;
	// Of a barrier: the arrivals of the round that is filling, and the resumes still due from the one before.
	uint32_t arrivals, due;
	struct give last_arrival;
};

struct gathering {
	struct gives *gives;
	const struct model *model;
	struct watch *watches;
	size_t job;
};

// Neighbours go to the same job, so that two do not write to one cache line.
static bool is_mine(const struct gathering *gathering, uint32_t object)
{
	const struct object *known = &gathering->model->objects.items[object];
	return object_is_lock(known) ? known->is_shared && object / 8 % LOCK_JOBS == gathering->job
				     : gathering->job == LOCK_JOBS;
}

static bool is_wanted(const void *context, const struct event *event)
{
	return event->kind != EVENT_ACQUIRE && event->kind != EVENT_INIT && event->kind != EVENT_DESTROY &&
	       (is_mine(context, event->object) || (event->call == CALL_CONDITION && is_mine(context, event->value)));
}

// Of the gives that nobody waited for, only the latest is kept: it may be stamped before the wait that it ends.
static void give_to_waiters(struct gathering *gathering, uint32_t object, struct give give)
{
	give_vec *gives = &gathering->gives->to_object[object];
	give.is_unwatched = !gathering->watches[object].waiters;
	if (gives->count && vec_last(gives)->is_unwatched)
		gives->count--;
	vec_push(gives, give);
}

static void watch(struct gathering *gathering, uint32_t object, const struct event *event)
{
	give_vec *gives = &gathering->gives->to_object[object];
	gathering->watches[object].waiters += event->kind == EVENT_WAIT ? 1 : (uint32_t)-1;
	if (gives->count)
		vec_last(gives)->is_unwatched = false;
}

// Nobody leaves a barrier before the last has arrived, so the first resume closes a round.
static void pass_barrier(struct gathering *gathering, const struct event *event, struct give give)
{
	struct watch *barrier = &gathering->watches[event->object];
	if (event->kind == EVENT_WAIT) {
		barrier->arrivals++;
		barrier->last_arrival = give;
		barrier->last_arrival.is_for_all = true;
	} else if (barrier->due) {
		barrier->due--;
	} else if (barrier->arrivals && event->status == STATUS_OK) {
		vec_push(&gathering->gives->to_object[event->object], barrier->last_arrival);
		barrier->due = barrier->arrivals - 1;
		barrier->arrivals = 0;
	}
}

static void gather_transfer(struct gathering *gathering, const struct event *resume, struct give give)
{
	struct gives *gives = gathering->gives;
	uint32_t peer = event_object(gathering->model, resume)->peer;
	give.begun_ns = resume[-1].time_ns;
	give.is_for_all = true;
	if (!peer || (!resume->value && resume->call != CALL_CONNECT && !(resume->flags & EVENT_UNFINISHED)))
		return;
	if (resume->call == CALL_CONNECT) {
		vec_push(&gives->connects[peer], give);
	} else if (resume->call == CALL_READ) {
		vec_push(&gives->room[peer], give);
	} else {
		vec_push(&gives->to_object[peer], give);
		vec_push(&gives->all_writes, give);
	}
}

static void gather_call(struct gathering *gathering, const struct event *event, struct give give)
{
	switch (event->call) {
	case CALL_CONDITION:
		if (event->kind == EVENT_WAIT && is_mine(gathering, event->value))
			give_to_waiters(gathering, event->value, give);
		if (is_mine(gathering, event->value))
			watch(gathering, event->value, event);
		if (is_mine(gathering, event->object))
			watch(gathering, event->object, event);
		break;
	case CALL_LOCK:
	case CALL_READ_LOCK:
	case CALL_SEMAPHORE:
	case CALL_FUTEX:
	case CALL_JVM:
		watch(gathering, event->object, event);
		break;
	case CALL_BARRIER:
		pass_barrier(gathering, event, give);
		break;
	case CALL_READ:
	case CALL_WRITE:
	case CALL_CONNECT:
		if (event->kind == EVENT_RESUME && gathering->job == LOCK_JOBS &&
		    is_mine(gathering, event_object(gathering->model, event)->peer))
			gather_transfer(gathering, event, give);
		break;
	default:
		break;
	}
}

static void gather(struct gathering *gathering, const struct thread *thread, const struct event *event)
{
	const struct model *model = gathering->model;
	const struct thread *threads = model->threads.items;
	struct gives *gives = gathering->gives;
	struct give give = { .time_ns = event->time_ns,
			     .begun_ns = event->time_ns,
			     .thread = thread_number(model, thread) };
	switch (event->kind) {
	case EVENT_RELEASE:
	case EVENT_WAKE:
		give.is_for_all = event->flags & EVENT_ALL;
		give_to_waiters(gathering, event->object, give);
		break;
	case EVENT_WAIT:
	case EVENT_RESUME:
		gather_call(gathering, event, give);
		break;
	case EVENT_CLOSE:
		if (gathering->job == LOCK_JOBS)
			vec_push(&gives->closes[event_object(model, event)->peer], give);
		break;
	case EVENT_KILL:
		vec_push(&gives->signals[threads[event->value].leader], give);
		break;
	case EVENT_END:
		if (gathering->job == LOCK_JOBS && threads[thread->leader].last_of_process == give.thread) {
			vec_push(&gives->children[threads[threads[thread->leader].parent].leader], give);
			vec_push(&gives->process_ends, give);
		}
		break;
	default:
		break;
	}
}

static void gather_job(void *context, size_t index)
{
	struct gathering gathering = *(const struct gathering *)context;
	gathering.job = index;
	struct sweep sweep;
	for (sweep_init_filtered(&sweep, gathering.model, is_wanted, &gathering); sweep_next(&sweep);)
		gather(&gathering, sweep.thread, sweep.event);
	sweep_deinit(&sweep);
}

void gives_init(struct gives *gives, const struct model *model)
{
	size_t objects = model->objects.count;
	size_t threads = model->threads.count;
	give_vec *lists = must_calloc(4 * objects + 2 * threads, sizeof *lists);
	*gives = (struct gives){
		.to_object = lists,
		.room = lists + objects,
		.closes = lists + 2 * objects,
		.connects = lists + 3 * objects,
		.signals = lists + 4 * objects,
		.children = lists + 4 * objects + threads,
		.object_count = objects,
		.thread_count = threads,
	};
	struct gathering gathering = { .gives = gives,
				       .model = model,
				       .watches = must_calloc(objects, sizeof *gathering.watches) };
	parallel_for(LOCK_JOBS + 1, gather_job, &gathering);
	free(gathering.watches);
}

void gives_deinit(struct gives *gives)
{
	for (size_t i = 0; i < 4 * gives->object_count + 2 * gives->thread_count; i++)
		free(gives->to_object[i].items);
	free(gives->to_object);
	vec_deinit(&gives->process_ends);
	vec_deinit(&gives->all_writes);
}

struct give *gives_last(const give_vec *gives, uint32_t waiter, int64_t from_ns, int64_t to_ns)
{
	size_t end = count_until(gives, to_ns);
	// A call that had begun but not ended by then is later still.
	if (end < gives->count && gives->items[end].begun_ns <= to_ns)
		end++;
	for (size_t passed = 0; end && passed < MAX_PASSED && gives->items[end - 1].time_ns >= from_ns; passed++)
		if (gives->items[--end].thread != waiter)
			return &gives->items[end];
	return NULL;
}

struct give *gives_claim_first(give_vec *gives, uint32_t waiter, int64_t from_ns, int64_t to_ns)
{
	size_t first = count_until(gives, from_ns - 1);
	for (size_t at = first; at < gives->count && at < first + MAX_PASSED; at++) {
		struct give *give = &gives->items[at];
		if (give->begun_ns <= to_ns && give->thread != waiter && !give->is_claimed) {
			give->is_claimed = !give->is_for_all;
			return give;
		}
	}
	return gives_last(gives, waiter, from_ns, to_ns);
}
