// Plans a server. Requests from outside arrive when they did, however fast the server is, except that a client which
// waits for each reply keeps its think time.
#include "base/memory.h"
#include "replay/service/steps.h"

#include <math.h>

// Of a series with more regions or spans than this, the replay times an evenly spread choice.
enum {
	MAX_STAMPED = 100 * 1000
};

void service_deinit(struct service *service)
{
	vec_each(point, &service->points)
		vec_deinit(&point->passers);
	vec_deinit(&service->points);
	vec_deinit(&service->series);
	vec_deinit(&service->requests);
	vec_deinit(&service->arrivals);
}

double arrival_due_ns(const struct service *service, const struct arrival *arrival, enum rules rules,
		      const double *stamps_ns, bool is_flood)
{
	if (is_flood)
		return (double)service->first_arrival_ns;
	if (!arrival->after)
		return (double)arrival->due_ns[rules];
	const struct exchange *before = &service->requests.items[arrival->after - 1];
	return stamps_ns[before->end_stamp] + (double)(arrival->at_ns[rules] - before->ended_ns);
}

uint32_t planner_stamp(struct planner *planner, struct place place)
{
	uint32_t stamp = (uint32_t)++planner->plan->stamp_count;
	planner_order(planner, place, MOMENT_GATE, (struct order){ .action = ACTION_STAMP, .subject = stamp });
	return stamp;
}

static int compare_requests(const void *left, const void *right)
{
	const struct exchange *a = left;
	const struct exchange *b = right;
	if (a->kind != b->kind || a->object != b->object)
		return COMPARE(map_pair(a->kind, a->object), map_pair(b->kind, b->object));
	if (a->taken_ns != b->taken_ns)
		return COMPARE(a->taken_ns, b->taken_ns);
	if (a->taken.thread != b->taken.thread || a->taken.event != b->taken.event)
		return COMPARE(map_pair(a->taken.thread, a->taken.event), map_pair(b->taken.thread, b->taken.event));
	return COMPARE(a->ended_ns, b->ended_ns);
}

static void find_series(struct service *service)
{
	vec_sort(&service->requests, compare_requests);
	for (size_t i = 0; i < service->requests.count; i++) {
		const struct exchange *request = &service->requests.items[i];
		if (!i || request->kind != request[-1].kind || request->object != request[-1].object)
			vec_push(&service->series, (struct series){ request->kind, request->object, i, i });
		vec_last(&service->series)->end++;
	}
}

static void stamp_series(struct planner *planner, const struct series *series)
{
	size_t count = series->end - series->first;
	size_t stride = series->kind == SERIES_SOCKET ? 1 : count / MAX_STAMPED + 1;
	for (size_t i = series->first; i < series->end; i++) {
		struct exchange *request = &planner->plan->service.requests.items[i];
		if (map_hash(i, 0) % stride)
			continue;
		request->end_stamp = planner_stamp(planner, request->ended);
		if (request->sent.thread)
			request->begin_stamp = planner_stamp(planner, request->sent);
	}
}

// The wait of a call that got nothing would otherwise be part of the task before it.
static void order_takes_of(struct planner *planner, uint32_t number, const struct map *gates)
{
	const struct thread *thread = &planner->model->threads.items[number];
	bool *is_idle = planner->notes[number].is_idle;
	vec_each(event, &thread->events) {
		bool takes = event->kind == EVENT_RESUME && (event->call == CALL_ACCEPT || event->call == CALL_READ);
		uint32_t gate = takes ? (uint32_t)map_get(gates, event->object, 0) : 0;
		if (!gate)
			continue;
		planner_order(planner, (struct place){ number, (uint32_t)(event - thread->events.items) },
			      MOMENT_BEFORE,
			      (struct order){ .action = ACTION_TAKE, .subject = gate, .amount = NO_TICKET });
		size_t last = count_until(&thread->blocks, event->time_ns - 1);
		if (!event->value && is_idle && last && thread->blocks.items[last - 1].from_ns >= event[-1].time_ns)
			is_idle[last - 1] = true;
	}
}

// Threads that wait on one listener or socket are a pool, whose tasks start at these calls, the last and fruitless one
// included.
static void order_takes(struct planner *planner)
{
	const struct model *model = planner->model;
	struct map takers = { 0 };
	struct map gates = { 0 };
	vec_each(arrival, &planner->plan->service.arrivals) {
		if (!arrival->source || event_at(planner, arrival->gate)->object != arrival->source ||
		    arrival->follows_gate)
			continue;
		uint64_t taker = map_get(&takers, arrival->source, 0);
		if (taker && taker != arrival->gate.thread && !map_get(&gates, arrival->source, 0))
			map_set(&gates, arrival->source, 0,
				planner_add_gate(planner,
						 (struct gate){ .object = arrival->source, .hands_out_work = true }));
		map_set(&takers, arrival->source, 0, arrival->gate.thread);
	}
	for (uint32_t thread = 1; gates.count && thread < model->threads.count; thread++)
		order_takes_of(planner, thread, &gates);
	map_deinit(&takers);
	map_deinit(&gates);
}

static void order_arrival(struct planner *planner, uint32_t number)
{
	const struct service *service = &planner->plan->service;
	const struct arrival *arrival = &service->arrivals.items[number];
	enum moment moment = arrival->follows_gate ? MOMENT_AFTER : MOMENT_BEFORE;
	if (arrival->after) {
		const struct exchange *before = &service->requests.items[arrival->after - 1];
		struct place reply = before->ended;
		// In a pool, the same thread may have had the reply only by chance.
		if (reply.thread != arrival->gate.thread || planner->model->objects.items[arrival->source].is_shared)
			planner_order(planner, arrival->gate, moment,
				      (struct order){ .action = before->socket == arrival->client ? ACTION_AWAIT
												  : ACTION_RECONNECT,
						      .subject = planner_event_counter(planner, reply),
						      .amount = 1 });
	}
	planner_order(planner, arrival->gate, moment, (struct order){ .action = ACTION_ARRIVE, .subject = number });
}

// A poll reports what has queued in no useful order. The replay keeps that order, so a faster thread would sit waiting
// for a late request while earlier ones were there, unless the times are dealt out again as first come, first served.
static void deal_times(struct service *service, enum rules rules)
{
	struct arrival *arrivals = service->arrivals.items;
	i64_vec times_ns = { 0 };
	for (size_t first = 1, end = 1; first < service->arrivals.count; first = end) {
		times_ns.count = 0;
		for (; end < service->arrivals.count && arrivals[end].gate.thread == arrivals[first].gate.thread; end++)
			if (!arrivals[end].after)
				vec_push(&times_ns, arrivals[end].at_ns[rules]);
		vec_sort(&times_ns, compare_times);
		for (size_t i = first, next = 0; next < times_ns.count; i++)
			if (!arrivals[i].after)
				arrivals[i].due_ns[rules] = times_ns.items[next++];
	}
	vec_deinit(&times_ns);
}

void plan_service(struct planner *planner)
{
	struct service *service = &planner->plan->service;
	find_socket_requests(planner);
	find_annotated_requests(planner);
	if (!service->requests.count)
		return;
	find_series(service);
	find_arrivals(planner);
	vec_each(series, &service->series) {
		time_arrivals(service, series);
		stamp_series(planner, series);
	}
	for (int rules = 0; rules < RULES_COUNT; rules++)
		deal_times(service, rules);
	order_takes(planner);
	service->first_arrival_ns = planner->model->to_ns;
	for (uint32_t i = 1; i < service->arrivals.count; i++) {
		order_arrival(planner, i);
		service->first_arrival_ns =
			MIN(service->first_arrival_ns, service->arrivals.items[i].at_ns[RULES_LIKELY]);
	}
}
