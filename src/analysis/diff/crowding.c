#include "analysis/diff/crowding.h"

#include <math.h>

struct turn {
	int64_t time_ns;
	uint32_t thread;
	uint8_t from, to; // States.
};

struct crowd {
	const struct model *model;
	VEC(struct turn) turns;
	size_t next_turn;
	u32_vec running;
	size_t ready; // Running or runnable.
};

static void list_turns(struct crowd *crowd)
{
	threads_each(thread, crowd->model) {
		uint32_t number = thread_number(crowd->model, thread);
		uint8_t state = STATE_WAITING;
		// Leaving out empty spans gives a thread one turn at a time, so that sorting cannot swap them.
		vec_each(span, &thread->spans) {
			if (span->state == state || span_end_ns(thread, span) == span->from_ns)
				continue;
			vec_push(&crowd->turns, (struct turn){ span->from_ns, number, state, span->state });
			state = span->state;
		}
		vec_push(&crowd->turns, (struct turn){ thread->to_ns, number, state, STATE_WAITING });
	}
	vec_sort(&crowd->turns, compare_times);
}

// Takes the turns up to that time, and gives the time of the next.
static int64_t advance(struct crowd *crowd, int64_t time_ns)
{
	for (; crowd->next_turn < crowd->turns.count; crowd->next_turn++) {
		const struct turn *turn = &crowd->turns.items[crowd->next_turn];
		if (turn->time_ns > time_ns)
			return turn->time_ns;
		crowd->ready += turn->to != STATE_WAITING;
		crowd->ready -= turn->from != STATE_WAITING;
		for (size_t i = 0; turn->from == STATE_RUNNING && i < crowd->running.count; i++)
			if (crowd->running.items[i] == turn->thread)
				crowd->running.items[i] = crowd->running.items[--crowd->running.count];
		if (turn->to == STATE_RUNNING)
			vec_push(&crowd->running, turn->thread);
	}
	return INT64_MAX;
}

// With k of n ready threads running, an idle machine would have done the same work in k / cores of the time, and each
// of them would have run for k / n of it. The rest of that is what sharing the cores costs a thread.
static double own_share(const struct crowd *crowd)
{
	double running = (double)crowd->running.count;
	double ready = (double)crowd->ready;
	if (ready <= crowd->model->cores || ready <= running)
		return 0;
	return fmin((running / crowd->model->cores - running / ready) / (1 - running / ready), 1);
}

void crowding_find(const struct model *model, const critical_path *path, stint_vec *stints, int64_t *crowded_ns)
{
	struct crowd crowd = { .model = model };
	list_turns(&crowd);
	vec_each(step, path) {
		for (int64_t from_ns = step->from_ns; step->state == STATE_RUNNABLE && from_ns < step->to_ns;) {
			int64_t next_ns = advance(&crowd, from_ns);
			int64_t to_ns = MIN(next_ns, step->to_ns);
			int64_t each_ns = (int64_t)(own_share(&crowd) * (double)(to_ns - from_ns)) /
					  (int64_t)MAX(crowd.running.count, 1);
			for (size_t i = 0; each_ns && i < crowd.running.count; i++) {
				vec_push(stints, (struct stint){ from_ns, from_ns + each_ns, crowd.running.items[i] });
				crowded_ns[step - path->items] += each_ns;
			}
			from_ns = to_ns;
		}
	}
	vec_deinit(&crowd.turns);
	vec_deinit(&crowd.running);
}
