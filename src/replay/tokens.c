// Plans semaphores, which are piles of tokens, and barriers.
#include "replay/planner.h"

static bool is_post_or_arrival(const struct model *model, const struct event *event)
{
	enum object_kind kind = event_object(model, event)->kind;
	return (kind == OBJECT_SEMAPHORE && event->kind == EVENT_WAKE) ||
	       (event->kind == EVENT_WAIT && event->call == CALL_BARRIER);
}

static bool is_take(const struct model *model, const struct event *event)
{
	if (event_object(model, event)->kind != OBJECT_SEMAPHORE)
		return false;
	return event->kind == EVENT_ACQUIRE || event->kind == EVENT_INIT ||
	       (event->kind == EVENT_RESUME && (event->status == STATUS_OK || (event->flags & EVENT_UNFINISHED)));
}

static bool took_token(const struct event *event)
{
	return event->kind != EVENT_INIT && !(event->flags & EVENT_UNFINISHED);
}

static void plan_semaphore(struct planner *planner, uint32_t object, const use_vec *posts, const use_vec *takes)
{
	// It began with what it was given, or with as many as were ever out at once.
	int64_t tokens = 0;
	int64_t taken = 0;
	vec_each(take, takes) {
		const struct event *event = event_at(planner, take->place);
		taken += took_token(event);
		tokens = MAX(tokens, event->kind == EVENT_INIT ? event->value
							       : taken - (int64_t)count_until(posts, take->time_ns));
	}
	if (!taken)
		return;
	for (int64_t i = 1; i <= taken; i++)
		vec_push(&planner->plan->needs, (int32_t)MAX(i - tokens, 0));
	uint32_t counter = planner_add_counter(planner, COUNTER_QUEUE);
	uint32_t gate = planner_add_gate(planner, (struct gate){ .counter = counter,
								 .need_count = (uint32_t)taken,
								 .object = object,
								 .room = (uint32_t)MIN(tokens, taken),
								 .hands_out_work = !tokens });
	vec_each(post, posts)
		planner_order(planner, post->place, MOMENT_AFTER,
			      (struct order){ .action = ACTION_ADD, .subject = counter });
	vec_each(take, takes) {
		const struct event *event = event_at(planner, take->place);
		if (event->kind != EVENT_INIT)
			planner_order(planner, take->place, MOMENT_GATE,
				      (struct order){ .action = ACTION_TAKE,
						      .subject = gate,
						      .amount = took_token(event) ? NEXT_TICKET : NO_TICKET });
	}
}

// A round is whoever arrived before the first of them left.
static void plan_barrier(struct planner *planner, const use_vec *arrivals)
{
	uint32_t counter = planner_add_counter(planner, COUNTER_BARRIER);
	for (size_t first = 0, end; first < arrivals->count; first = end) {
		int64_t opened_ns = INT64_MAX;
		for (end = first; end < arrivals->count && arrivals->items[end].time_ns <= opened_ns; end++) {
			const struct event *wait = event_at(planner, arrivals->items[end].place);
			// In a trace with round times, a thread can be back at the very moment that the barrier opened.
			if (wait->time_ns == opened_ns && wait[-1].kind == EVENT_RESUME &&
			    wait[-1].object == wait->object && wait[-1].time_ns == opened_ns)
				break;
			opened_ns = MIN(opened_ns, wait[1].time_ns);
		}
		for (size_t i = first; i < end; i++) {
			struct place place = arrivals->items[i].place;
			planner_order(planner, place, MOMENT_AFTER,
				      (struct order){ .action = ACTION_ADD, .subject = counter });
			if (event_at(planner, place)->status == STATUS_OK)
				planner_order(planner, (struct place){ place.thread, place.event + 1 }, MOMENT_GATE,
					      (struct order){ .action = ACTION_AWAIT,
							      .subject = counter,
							      .amount = (uint32_t)end });
		}
	}
}

void plan_tokens(struct planner *planner)
{
	const struct model *model = planner->model;
	use_vec *gives = uses_create(model, is_post_or_arrival);
	use_vec *takes = uses_create(model, is_take);
	for (uint32_t object = 1; object < model->objects.count; object++) {
		if (model->objects.items[object].kind == OBJECT_SEMAPHORE)
			plan_semaphore(planner, object, &gives[object], &takes[object]);
		else if (gives[object].count)
			plan_barrier(planner, &gives[object]);
	}
	uses_destroy(model, gives);
	uses_destroy(model, takes);
}
