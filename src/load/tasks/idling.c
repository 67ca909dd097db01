// Makes blocks of the time that threads had no task, or waited for a lock of OpenMP's, whether they spun or slept.
#include "load/overlay.h"

// A shorter wait for a lock is no more than the cost of taking it.
enum {
	SHORTEST_SPIN_NS = 2000
};

static struct block idle_block(const struct draft *draft, uint32_t thread, const struct event *wait)
{
	struct idle_cause idling = draft->tasks.idlings.items[wait->value];
	int64_t to_ns = wait[1].time_ns, ready_ns = CLAMP(idling.ready_ns, wait->time_ns, to_ns);
	// It had a core and still did not go on, so the runtime would not let it take what was ready.
	bool was_held = idling.other && idling.other != thread && idling.latest_ns > ready_ns &&
			to_ns - ready_ns - time_off_core_ns(draft, thread, ready_ns, to_ns, true) > DISPATCH_NS;
	if (was_held)
		idling = (struct idle_cause){ .ready_ns = idling.latest_ns, .waker = idling.other };
	bool has_waker = idling.waker != thread && idling.ready_ns <= to_ns;
	return (struct block){ .woken_ns = idling.ready_ns,
			       .to_ns = to_ns,
			       .waker_ns = has_waker ? idling.ready_ns : 0,
			       .waker = has_waker ? idling.waker : 0,
			       .cause = CAUSE_THREAD,
			       .is_weak = was_held };
}

static bool is_spin(const struct model *model, const struct event *wait)
{
	return wait->call == CALL_LOCK && event_object(model, wait)->kind == OBJECT_SPINLOCK &&
	       wait[1].time_ns - wait->time_ns >= SHORTEST_SPIN_NS;
}

static void make_blocks(struct draft *draft, struct thread *thread)
{
	struct overlay overlay;
	overlay_begin(&overlay, draft, thread);
	size_t kept = 0, next = 0;
	struct sample *samples = thread->samples.items;
	vec_each(wait, &thread->events) {
		bool is_idle = is_task_call(wait->call) && wait->value < draft->tasks.idlings.count;
		if (wait->kind != EVENT_WAIT || !(is_idle || is_spin(draft->model, wait)))
			continue;
		int64_t to_ns = wait[1].time_ns;
		overlay_keep(&overlay, wait->time_ns, NULL);
		// A lock's waker is found with all the others.
		overlay_replace(&overlay, wait,
				wait->call == CALL_LOCK
					? (struct block){ .woken_ns = to_ns, .to_ns = to_ns, .cause = CAUSE_OUTSIDE }
					: idle_block(draft, thread_number(draft->model, thread), wait));
		wait->value = 0;
		for (; next < thread->samples.count && samples[next].time_ns <= to_ns; next++)
			if (samples[next].time_ns <= wait->time_ns)
				samples[kept++] = samples[next];
	}
	while (next < thread->samples.count)
		samples[kept++] = samples[next++];
	thread->samples.count = kept;
	overlay_finish(&overlay);
}

static bool has_strands(const struct thread *thread)
{
	vec_each(event, &thread->events)
		if (event->kind == EVENT_STRAND)
			return true;
	return false;
}

void make_idle_blocks(struct draft *draft)
{
	threads_each(thread, draft->model)
		if (has_strands(thread))
			make_blocks(draft, thread);
}
