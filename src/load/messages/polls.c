// Loops of MPI_Test or MPI_Iprobe. One that only naps or yields between its tests is a single wait. One that works
// between them is waiting too if it stops that work once the test succeeds; if it goes on, the work had to be done.
#include "base/duration.h"
#include "load/overlay.h"

// Less time on a core than this, between two tests, is the loop's own.
#define IDLE_TURN_NS (10 * MICROSECOND_NS)
enum {
	MIN_TURNS = 3
};

static bool has_failed(const struct event *event)
{
	return is_message_wait(event) && event->status == STATUS_AGAIN;
}

static bool is_test(const struct model *model, const struct event *event)
{
	return is_message_wait(event) && !model->messages.calls.items[event->value].begins_something;
}

static bool is_nap(const struct event *event)
{
	return event->kind == EVENT_WAIT && (event->call == CALL_SLEEP || event->call == CALL_YIELD);
}

// The first call after a failed test that is no failed test or nap, if the thread idles all the way; else the last
// wait up to which it does.
static struct event *end_of_idling(const struct draft *draft, uint32_t thread, struct event *wait)
{
	// An interrupt can lengthen any one turn.
	int64_t allowed_ns = IDLE_TURN_NS;
	for (; has_failed(wait) || is_nap(wait); wait += 2) {
		int64_t from_ns = wait[1].time_ns;
		allowed_ns +=
			IDLE_TURN_NS + (wait[1].time_ns - wait->time_ns) / 8 -
			(wait[2].time_ns - from_ns - time_off_core_ns(draft, thread, from_ns, wait[2].time_ns, true));
		if (allowed_ns < 0 || !(is_test(draft->model, wait + 2) || is_nap(wait + 2)))
			break;
		allowed_ns = MIN(allowed_ns, 20 * IDLE_TURN_NS);
	}
	return wait;
}

static void merge_idling(const struct draft *draft, struct thread *thread)
{
	struct event *kept = thread->events.items;
	for (struct event *event = kept; event <= vec_last(&thread->events);) {
		struct event *last =
			has_failed(event) ? end_of_idling(draft, thread_number(draft->model, thread), event) : event;
		while (last > event && is_nap(last))
			last -= 2;
		last->time_ns = event->time_ns;
		*kept++ = *last;
		event = last + 1;
	}
	thread->events.count = (size_t)(kept - thread->events.items);
}

// The function that owns the thread's first sample after the time, if there is one soon enough.
static uint32_t work_after(const struct model *model, const struct thread *thread, int64_t from_ns, int64_t to_ns)
{
	size_t next = count_until(&thread->samples, from_ns);
	if (next == thread->samples.count || thread->samples.items[next].time_ns > to_ns)
		return 0;
	return stack_owner_function(&model->code, thread->samples.items[next].stack);
}

struct loop {
	const struct event *first, *last;
};

struct verdict {
	uint32_t stopped, went_on; // How often, after the loops of one site.
};

static void find_filled_loops(const struct model *model, struct thread *thread)
{
	VEC(struct loop) loops = { 0 };
	VEC(struct verdict) verdicts = { 0 };
	struct map sites = { 0 };
	for (const struct event *event = thread->events.items; event < vec_last(&thread->events); event++) {
		const struct event *first = event;
		while (has_failed(event) && is_test(model, event + 2) && event[2].stack == first->stack)
			event += 2;
		if (event - first < 2 * MIN_TURNS)
			continue;
		uint32_t site = map_number(&sites, first->stack, 0);
		vec_extend(&verdicts, site + 1);
		uint32_t during = work_after(model, thread, first->time_ns, event->time_ns);
		uint32_t after = work_after(model, thread, event[1].time_ns, event[2].time_ns);
		verdicts.items[site].went_on += has_failed(event) || (during && during == after);
		verdicts.items[site].stopped += !has_failed(event) && during && during != after;
		if (!has_failed(event))
			vec_push(&loops, (struct loop){ first, event });
	}
	vec_each(loop, &loops) {
		struct verdict verdict = verdicts.items[map_get(&sites, loop->first->stack, 0)];
		int64_t length_ns = loop->last[1].time_ns - loop->first->time_ns;
		if (verdict.stopped > verdict.went_on && length_ns > 0)
			vec_push(&thread->poll_loops,
				 (struct poll_loop){ .from_ns = loop->first->time_ns,
						     .to_ns = loop->last[1].time_ns,
						     .is_certain = verdict.stopped > 4 * verdict.went_on });
	}
	vec_deinit(&loops);
	vec_deinit(&verdicts);
	map_deinit(&sites);
}

void merge_polls(struct draft *draft)
{
	threads_each(thread, draft->model) {
		if (!thread->rank)
			continue;
		merge_idling(draft, thread);
		find_filled_loops(draft->model, thread);
	}
}
