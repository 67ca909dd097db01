// Moves each thread's end to where its waiters saw it, and finds the threads that were cut off.
#include "base/duration.h"
#include "base/memory.h"
#include "load/draft.h"

// The kernel reports an exit before it has taken the process apart, which for a large one takes milliseconds.
#define LONGEST_TEARDOWN_NS (30 * MILLISECOND_NS)
// Threads that a process takes with it end this close to its last.
#define SAME_MOMENT_NS (2 * MILLISECOND_NS)

static void move_end(struct model *model, struct thread *thread, int64_t to_ns)
{
	struct event *end = vec_last(&thread->events);
	to_ns = MAX(to_ns, end[-1].time_ns);
	if (thread->blocks.count)
		to_ns = MAX(to_ns, vec_last(&thread->blocks)->to_ns);
	end->time_ns = thread->to_ns = to_ns;
	thread->samples.count = count_until(&thread->samples, to_ns);
	model->to_ns = MAX(model->to_ns, to_ns);
}

static void find_last_threads(struct model *model)
{
	threads_each(thread, model) {
		struct thread *leader = &model->threads.items[thread->leader];
		if (!leader->last_of_process || thread->to_ns > model->threads.items[leader->last_of_process].to_ns)
			leader->last_of_process = thread_number(model, thread);
	}
}

// A parent that was blocked when its child's exit was reported, and woke soon after, was waiting for the teardown.
static void add_teardown(struct model *model, const struct thread *waiter, struct thread *child, int64_t reaped_ns)
{
	size_t count = count_until(&waiter->blocks, child->to_ns);
	if (!count)
		return;
	const struct block *block = &waiter->blocks.items[count - 1];
	bool may_be_for_child = block->call == CALL_CHILD || block->call == CALL_SIGNAL || block->call == CALL_POLL ||
				block->call == CALL_READ;
	if (may_be_for_child && block->to_ns > child->to_ns && block->to_ns <= reaped_ns &&
	    block->to_ns - child->to_ns < LONGEST_TEARDOWN_NS)
		move_end(model, child, MAX(child->to_ns, block->to_ns - 50 * MICROSECOND_NS));
}

static bool ends_in_call(const struct thread *thread)
{
	return (vec_last(&thread->events)[-1].flags & EVENT_UNFINISHED) != 0;
}

void settle_exits(struct draft *draft)
{
	struct model *model = draft->model;
	find_last_threads(model);
	bool *is_joined = must_calloc(model->threads.count, sizeof *is_joined);
	threads_each(waiter, model) {
		vec_each(event, &waiter->events) {
			if (event->kind != EVENT_RESUME || event->status != STATUS_OK ||
			    (event->call != CALL_JOIN && event->call != CALL_CHILD) || !event->value)
				continue;
			struct thread *ended = awaited_thread(model, event);
			if (ended == waiter || !draft_of(draft, ended)->has_exit)
				continue;
			is_joined[event->value] |= event->call == CALL_JOIN;
			if (ended->to_ns > event->time_ns) // A joiner is woken while the kernel is still at it.
				move_end(model, ended, event->time_ns);
			else if (event->call == CALL_CHILD)
				add_teardown(model, waiter, ended, event->time_ns);
		}
	}
	threads_each(thread, model) {
		const struct thread *leader = &model->threads.items[thread->leader];
		bool ends_with_process = thread != leader && !is_joined[thread_number(model, thread)] &&
					 !ends_in_call(leader) && llabs(thread->to_ns - leader->to_ns) < SAME_MOMENT_NS;
		thread->is_cut_off = ends_in_call(thread) || (ends_with_process && draft_of(draft, thread)->has_exit);
	}
	free(is_joined);
}
