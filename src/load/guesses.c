// A bare futex, or a loop that polls, shows only the waits that happened. A thread that never had to wait for its
// partner may have depended on it all the same, and would wait if it were faster. For the low end of each range, it is
// taken to have needed whatever its partner had finished.
#include "load/draft.h"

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

void guess_edges(struct draft *draft)
{
	struct model *model = draft->model;
	threads_each(partner, model) {
		uint32_t number = thread_number(model, partner);
		// One wait, for a future say, shows no pattern.
		size_t waits = partner->poll_loops.count;
		vec_each(block, &partner->blocks)
			waits += block->call == CALL_FUTEX && block->waker;
		if (waits < 3)
			continue;
		vec_each(block, &partner->blocks) {
			if (block->call != CALL_FUTEX || !block->waker)
				continue;
			const struct event *wait =
				&partner->events.items[count_until(&partner->events, block->from_ns) - 1];
			guess(model, number, wait->time_ns, block->waker);
		}
		vec_each(loop, &partner->poll_loops)
			if (loop->period_ns)
				guess(model, number, loop->from_ns, loop->stopper);
	}
}
