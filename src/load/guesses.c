// A bare futex, or a loop that polls, shows only the waits that happened. A thread that never had to wait for its
// partner may have depended on it all the same, and would wait if it were faster. For the low end of each range, it is
// taken to have needed whatever its partner had finished. At a barrier that is certain.
#include "load/draft.h"

#include <string.h>

// `partner` had finished something by the time that it began to wait for `thread`.
static void guess(struct model *model, uint32_t partner, int64_t finished_ns, uint32_t number)
{
	if (can_mark(&model->threads.items[number], finished_ns))
		vec_push(&model->edges, (struct edge){ .from_ns = finished_ns,
						       .to_ns = finished_ns,
						       .from = partner,
						       .to = number,
						       .is_guess = true });
}

static bool is_futex_wait(const struct block *block)
{
	return block->call == CALL_FUTEX && block->waker;
}

// The futex, and the place in the program that waited on it.
static uint64_t meeting_place(const struct model *model, const struct block *block)
{
	return map_pair(block->object, model->code.stacks.items[stack_owner(&model->code, block->stack)].frame);
}

static bool is_in_standard_barrier(const struct code *code, uint32_t stack)
{
	for (; stack; stack = stack_caller(code, stack))
		if (stack_frame(code, stack)->is_standard && strstr(stack_function(code, stack)->name, "arrier"))
			return true;
	return false;
}

// At a barrier the last to arrive wakes all the others. Unless its name tells, it is known by their changing roles.
static bool is_at_barrier(const struct model *model, const struct block *block, const struct map *waiters)
{
	const struct thread *waker = &model->threads.items[block->waker];
	size_t count = count_until(&waker->events, block->waker_ns);
	const struct event *wake = count ? &waker->events.items[count - 1] : NULL;
	return wake && wake->kind == EVENT_WAKE && (wake->flags & EVENT_ALL) && block->from_ns < block->waker_ns &&
	       (map_get(waiters, meeting_place(model, block), block->waker) ||
		is_in_standard_barrier(&model->code, block->stack));
}

// The last to arrive may run the barrier's completion function before it wakes the others.
static int64_t last_arrival_ns(const struct model *model, const struct block *block)
{
	const struct thread *waker = &model->threads.items[block->waker];
	int64_t arrival_ns = block->waker_ns;
	for (size_t i = count_until(&waker->samples, block->waker_ns);
	     i-- && waker->samples.items[i].time_ns > block->from_ns &&
	     is_in_standard_barrier(&model->code, waker->samples.items[i].stack);)
		arrival_ns -= (int64_t)waker->samples.items[i].weight_ns;
	arrival_ns = MAX(arrival_ns, block->from_ns);
	return can_mark(waker, arrival_ns) ? arrival_ns : block->waker_ns;
}

void guess_edges(struct draft *draft)
{
	struct model *model = draft->model;
	struct map waiters = { 0 };
	threads_each(thread, model)
		vec_each(block, &thread->blocks)
			if (is_futex_wait(block))
				map_set(&waiters, meeting_place(model, block), thread_number(model, thread), 1);
	threads_each(partner, model) {
		uint32_t number = thread_number(model, partner);
		// One wait, for a future say, shows no pattern.
		size_t waits = partner->poll_loops.count;
		vec_each(block, &partner->blocks)
			waits += is_futex_wait(block);
		if (waits < 3)
			continue;
		vec_each(block, &partner->blocks) {
			if (!is_futex_wait(block))
				continue;
			const struct event *wait =
				&partner->events.items[count_until(&partner->events, block->from_ns) - 1];
			guess(model, number, wait->time_ns, block->waker);
			if (is_at_barrier(model, block, &waiters))
				vec_push(&model->edges, (struct edge){ .from_ns = wait->time_ns,
								       .to_ns = last_arrival_ns(model, block),
								       .from = number,
								       .to = block->waker });
		}
		vec_each(loop, &partner->poll_loops)
			if (loop->period_ns)
				guess(model, number, loop->from_ns, loop->stopper);
	}
	map_deinit(&waiters);
}
