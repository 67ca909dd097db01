// Plans the dependencies between single events: starts, joins, the ends of processes, and the model's own edges.
#include "base/memory.h"
#include "replay/planner.h"

static struct place end_of(const struct planner *planner, uint32_t thread)
{
	return (struct place){ thread, (uint32_t)planner->model->threads.items[thread].events.count - 1 };
}

// A process has ended when all its threads have, but for those that its end cut off.
static void count_process_ends(struct planner *planner, uint32_t *counters, uint32_t *members)
{
	const struct model *model = planner->model;
	threads_each(thread, model) {
		uint32_t number = thread_number(model, thread);
		if (thread->is_cut_off || planner->plan->programs[number].may_be_stopped ||
		    !model->threads.items[thread->leader].parent)
			continue;
		if (!members[thread->leader]++) {
			counters[thread->leader] = planner_add_counter(planner, COUNTER_THREAD_END);
			vec_last(&planner->plan->counters)->thread = number;
		}
		planner_order(planner, end_of(planner, number), MOMENT_AFTER,
			      (struct order){ .action = ACTION_ADD, .subject = counters[thread->leader] });
	}
}

static void plan_families(struct planner *planner)
{
	const struct model *model = planner->model;
	uint32_t *counters = must_calloc(model->threads.count, sizeof *counters);
	uint32_t *members = must_calloc(model->threads.count, sizeof *members);
	count_process_ends(planner, counters, members);
	threads_each(thread, model) {
		vec_each(event, &thread->events) {
			struct place place = { thread_number(model, thread), (uint32_t)(event - thread->events.items) };
			if (event->kind == EVENT_SPAWN && event->value)
				planner_add_edge(planner, place, (struct place){ event->value, 0 }, 0);
			if (event->kind != EVENT_RESUME || event->status != STATUS_OK || !waits_for_thread(event) ||
			    !event->value)
				continue;
			// A child that only stopped is reported too.
			if (awaited_thread(model, event)->to_ns > event->time_ns)
				continue;
			uint32_t leader = model->threads.items[event->value].leader;
			if (event->call == CALL_JOIN)
				planner_add_edge(planner, end_of(planner, event->value), place,
						 planner->plan->programs[event->value].may_be_stopped ? NOT_IN_LOOSE
												      : 0);
			else if (event->call == CALL_CHILD && members[leader])
				planner_order(planner, place, MOMENT_GATE,
					      (struct order){ .action = ACTION_AWAIT,
							      .subject = counters[leader],
							      .amount = members[leader] });
		}
	}
	free(counters);
	free(members);
}

// Of several events at one time, an edge ends at the one that takes.
static struct place destination_of(const struct planner *planner, const struct edge *edge)
{
	struct place place = place_at(planner, edge->to, edge->to_ns);
	for (struct place back = place; back.event && event_at(planner, back)->time_ns == edge->to_ns; back.event--)
		if (event_at(planner, back)->kind == EVENT_RESUME || event_at(planner, back)->kind == EVENT_RECEIVE)
			return back;
	return place;
}

// And it begins at the one that sends, which need not wait for what the thread receives next.
static struct place source_of(const struct planner *planner, const struct edge *edge)
{
	struct place place = source_at(planner, edge->from, edge->from_ns);
	for (struct place back = place; back.event && event_at(planner, back)->time_ns == edge->from_ns; back.event--)
		if (event_at(planner, back)->kind == EVENT_SEND)
			return back;
	return place;
}

void plan_edges(struct planner *planner)
{
	plan_families(planner);
	vec_each(edge, &planner->model->edges)
		planner_add_edge(planner, source_of(planner, edge), destination_of(planner, edge),
				 edge->is_guess ? NOT_IN_LIKELY | NOT_IN_LOOSE : 0);

	threads_each(thread, planner->model) {
		vec_each(loop, &thread->poll_loops) {
			struct place last = place_at(planner, thread_number(planner->model, thread), loop->to_ns);
			while (last.event && event_at(planner, last)->kind != EVENT_RESUME)
				last.event--;
			// A wait that was woken in the end has its own edge or gate.
			if (!loop->period_ns && event_at(planner, last)->call != CALL_YIELD &&
			    event_at(planner, last)->call != CALL_LOCK)
				continue;
			planner_order(
				planner, last, MOMENT_GATE,
				(struct order){ .action = ACTION_POLL,
						.subject = planner_event_counter(
							planner, source_at(planner, loop->stopper, loop->stopper_ns)),
						.amount = (uint32_t)MIN(loop->period_ns / 1000, INT32_MAX),
						.skipped = loop->is_certain ? 0 : NOT_IN_LIKELY | NOT_IN_TIGHT });
		}
	}
}
