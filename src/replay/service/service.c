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
		vec_deinit(&point->stamps);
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
		return (double)arrival->at_ns[rules];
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

// Threads that wait on one listener or socket are a pool, whose tasks start at these calls, the last and fruitless one
// included.
static void order_takes(struct planner *planner)
{
	const struct model *model = planner->model;
	struct map takers = { 0 };
	struct map is_common = { 0 };
	vec_each(arrival, &planner->plan->service.arrivals) {
		if (!arrival->source || event_at(planner, arrival->gate)->object != arrival->source ||
		    arrival->follows_gate)
			continue;
		uint64_t taker = map_get(&takers, arrival->source, 0);
		if (taker && taker != arrival->gate.thread)
			map_set(&is_common, arrival->source, 0, true);
		map_set(&takers, arrival->source, 0, arrival->gate.thread);
	}
	for (uint32_t thread = 1; is_common.count && thread < model->threads.count; thread++) {
		const struct event *events = model->threads.items[thread].events.items;
		for (uint32_t i = 0; events[i].kind != EVENT_END; i++) {
			bool takes = events[i].call == CALL_ACCEPT || events[i].call == CALL_READ;
			if (events[i].kind == EVENT_WAIT && takes && map_get(&is_common, events[i].object, 0))
				planner_order(planner, (struct place){ thread, i }, MOMENT_AFTER,
					      (struct order){ .action = ACTION_ARRIVE, .amount = events[i].object });
		}
	}
	map_deinit(&takers);
	map_deinit(&is_common);
}

static void order_arrival(struct planner *planner, uint32_t number)
{
	const struct service *service = &planner->plan->service;
	const struct arrival *arrival = &service->arrivals.items[number];
	enum moment moment = arrival->follows_gate ? MOMENT_AFTER : MOMENT_BEFORE;
	if (arrival->after) {
		struct place reply = service->requests.items[arrival->after - 1].ended;
		// In a pool, the same thread may have had the reply only by chance.
		if (reply.thread != arrival->gate.thread || planner->model->objects.items[arrival->source].is_shared)
			planner_order(planner, arrival->gate, moment,
				      (struct order){ .action = ACTION_AWAIT,
						      .subject = planner_event_counter(planner, reply),
						      .amount = 1 });
	}
	planner_order(planner, arrival->gate, moment, (struct order){ .action = ACTION_ARRIVE, .subject = number });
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
	order_takes(planner);
	service->first_arrival_ns = planner->model->to_ns;
	for (uint32_t i = 1; i < service->arrivals.count; i++) {
		order_arrival(planner, i);
		service->first_arrival_ns =
			MIN(service->first_arrival_ns, service->arrivals.items[i].at_ns[RULES_LIKELY]);
	}
}
