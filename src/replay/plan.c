#include "replay/plan.h"

#include "base/memory.h"
#include "replay/planner.h"

struct place place_at(const struct planner *planner, uint32_t thread, int64_t time_ns)
{
	size_t count = count_until(&planner->model->threads.items[thread].events, time_ns);
	return (struct place){ thread, count ? (uint32_t)count - 1 : 0 };
}

struct place source_at(const struct planner *planner, uint32_t thread, int64_t time_ns)
{
	struct place place = place_at(planner, thread, time_ns);
	while (place.event && event_at(planner, place)->kind == EVENT_RESUME &&
	       event_at(planner, place)[-1].time_ns == time_ns)
		place.event--;
	return place;
}

uint32_t planner_add_counter(struct planner *planner, enum counter_kind kind)
{
	vec_push(&planner->plan->counters, (struct counter){ .kind = kind });
	return (uint32_t)planner->plan->counters.count - 1;
}

uint32_t planner_add_gate(struct planner *planner, struct gate gate)
{
	gate.first_need = (uint32_t)planner->plan->needs.count - gate.need_count;
	vec_push(&planner->plan->gates, gate);
	return (uint32_t)planner->plan->gates.count - 1;
}

void planner_order(struct planner *planner, struct place place, enum moment moment, struct order order)
{
	struct thread_notes *notes = &planner->notes[place.thread];
	order.event = place.event;
	order.moment = (uint8_t)moment;
	order.sequence = (uint32_t)notes->orders.count;
	vec_push(&notes->orders, order);
}

uint32_t planner_event_counter(struct planner *planner, struct place place)
{
	uint32_t counter = (uint32_t)map_get(&planner->event_counters, place.thread, place.event);
	if (counter)
		return counter;
	enum event_kind kind = event_at(planner, place)->kind;
	counter = planner_add_counter(planner, kind == EVENT_END ? COUNTER_THREAD_END : COUNTER_EDGE);
	planner->plan->counters.items[counter].thread = place.thread;
	map_set(&planner->event_counters, place.thread, place.event, counter);
	planner_order(planner, place, MOMENT_AFTER, (struct order){ .action = ACTION_ADD, .subject = counter });
	return counter;
}

void planner_add_edge(struct planner *planner, struct place from, struct place to, uint8_t skipped)
{
	if (from.thread != to.thread)
		planner_order(planner, to, MOMENT_GATE,
			      (struct order){ .action = ACTION_AWAIT,
					      .subject = planner_event_counter(planner, from),
					      .amount = 1,
					      .skipped = skipped });
}

void plan_init(struct plan *plan, const struct model *model)
{
	*plan = (struct plan){ .model = model, .programs = must_calloc(model->threads.count, sizeof *plan->programs) };
	vec_extend(&plan->counters, 1);
	vec_extend(&plan->gates, 1);
	for (uint32_t class = 0; class < model->classes.count; class ++)
		vec_push(&plan->parts, (struct part){ .class = class });

	struct planner planner = { .plan = plan,
				   .model = model,
				   .notes = must_calloc(model->threads.count, sizeof *planner.notes),
				   .is_monitor = must_calloc(model->objects.count, sizeof *planner.is_monitor) };
	measure_wake_ups(&planner);
	group_threads(&planner);
	plan_tokens(&planner);
	plan_streams(&planner);
	plan_monitors(&planner);
	find_endings(&planner);
	plan_edges(&planner);
	plan_messages(&planner);
	plan_service(&planner);
	plan_timers(&planner);
	plan_strands(&planner);
	compile_threads(&planner);
	gather_strands(&planner);
	find_pools(&planner);

	for (size_t i = 0; i < model->threads.count; i++)
		vec_deinit(&planner.notes[i].takes);
	free(planner.notes);
	free(planner.is_monitor);
	map_deinit(&planner.event_counters);
}

void plan_deinit(struct plan *plan)
{
	for (size_t i = 0; i < plan->model->threads.count; i++) {
		vec_deinit(&plan->programs[i].ops);
		vec_deinit(&plan->programs[i].shifts);
	}
	free(plan->programs);
	free(plan->contention);
	vec_deinit(&plan->parts);
	vec_deinit(&plan->counters);
	vec_deinit(&plan->transits);
	vec_deinit(&plan->gates);
	vec_deinit(&plan->needs);
	vec_deinit(&plan->tasks);
	vec_deinit(&plan->rounds);
	vec_deinit(&plan->pools);
	service_deinit(&plan->service);
	task_plan_deinit(&plan->task_plan);
}
