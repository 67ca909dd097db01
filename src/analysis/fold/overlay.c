#include "analysis/fold/overlay.h"

#include "base/memory.h"
#include "model/draws.h"

#include <math.h>

#define MAX_PROBES 1e6

struct laying {
	struct overlay *overlay;
	const struct grouping *grouping;
	double lead_ns; // The part of a sample's cost that comes before its time stamp.
	double probe_step_ns;
};

struct placer {
	struct stopwatch stopwatch;
	const struct instance *instance;
	uint32_t passed_count; // Of the instance's samples.
};

static struct placer placer_start(const struct laying *laying, const struct instance *instance)
{
	return (struct placer){ stopwatch_start(laying->grouping, instance), instance, 0 };
}

// From 0 to 1, for times that never decrease.
static float place(struct placer *placer, int64_t time_ns, double lead_ns)
{
	const struct instance *instance = placer->instance;
	while (placer->passed_count < instance->sample_count &&
	       instance->thread->samples.items[instance->first_sample + placer->passed_count].time_ns < time_ns)
		placer->passed_count++;
	double offset_ns = stopwatch_read(&placer->stopwatch, time_ns) - lead_ns -
			   placer->stopwatch.grouping->sample_cost_ns * placer->passed_count;
	return (float)CLAMP(offset_ns / instance->length_ns, 0, 1);
}

// The wait of the call that the thread is in, or NULL.
static const struct event *call_at(const struct thread *thread, int64_t time_ns)
{
	size_t count = count_until(&thread->events, time_ns);
	return count && thread->events.items[count - 1].kind == EVENT_WAIT ? &thread->events.items[count - 1] : NULL;
}

// No stamp lies nearer to an instance's beginning than the one part of the cost, or to its end than the other.
static double find_lead_ns(const struct grouping *grouping, const struct group *group)
{
	double lead_ns = grouping->sample_cost_ns;
	double trail_ns = lead_ns;
	vec_each(instance, &grouping->instances) {
		if (!instance->sample_count || !group_has(group, instance))
			continue;
		const struct sample *samples = &instance->thread->samples.items[instance->first_sample];
		lead_ns = fmin(lead_ns, (double)(samples->time_ns - instance->from_ns));
		trail_ns = fmin(trail_ns, (double)(instance->to_ns - samples[instance->sample_count - 1].time_ns));
	}
	return (grouping->sample_cost_ns + lead_ns - trail_ns) / 2;
}

static void lay_samples(const struct laying *laying, const struct instance *instance)
{
	struct placer placer = placer_start(laying, instance);
	for (uint32_t i = 0; i < instance->sample_count; i++) {
		const struct sample *sample = &instance->thread->samples.items[instance->first_sample + i];
		if (call_at(instance->thread, sample->time_ns))
			continue;
		laying->overlay->sample_count++;
		vec_push(&laying->overlay->points,
			 (struct point){ place(&placer, sample->time_ns, laying->lead_ns), 1, .stack = sample->stack });
	}
}

// `shift`, from 0 to 1, differs from instance to instance, so that the probes cover them evenly.
static void lay_calls(const struct laying *laying, const struct instance *instance, double shift)
{
	const struct thread *thread = instance->thread;
	double weight = laying->probe_step_ns / (double)MAX(laying->grouping->model->period_ns, 1);
	struct placer placer = placer_start(laying, instance);
	for (size_t i = 0;; i++) {
		int64_t time_ns = instance->from_ns + (int64_t)((shift + (double)i) * laying->probe_step_ns);
		if (time_ns >= instance->to_ns)
			return;
		struct point point = { place(&placer, time_ns, 0), .weight = (float)weight };
		const struct event *call = call_at(thread, time_ns);
		point.is_waiting = waiting_span(thread, placer.stopwatch.span) != NULL;
		if (!stopwatch_is_running(&placer.stopwatch) || (!call && !point.is_waiting))
			continue;
		point.is_in_call = call != NULL;
		point.stack = call ? call->stack : 0;
		point.call = call ? call->call : CALL_UNKNOWN;
		vec_push(&laying->overlay->points, point);
	}
}

static void lay_overflows(const struct laying *laying, const struct instance *instance)
{
	const struct thread *thread = instance->thread;
	struct placer placer = placer_start(laying, instance);
	for (size_t i = count_until(&thread->overflows, instance->from_ns - 1);
	     i < thread->overflows.count && thread->overflows.items[i].time_ns < instance->to_ns; i++) {
		const struct overflow *overflow = &thread->overflows.items[i];
		laying->overlay->overflow_counts[overflow->counter]++;
		float at = place(&placer, overflow->time_ns, 0);
		if (overflow->stack)
			vec_push(&laying->overlay->overflows, (struct point){ at, 1, .stack = overflow->stack });
		laying->overlay->events[overflow->counter][overlay_bin(at)] +=
			laying->grouping->model->perf_counters.items[overflow->counter].period;
	}
}

static int by_place(const void *a, const void *b)
{
	const struct point *first = a, *second = b;
	return COMPARE(first->at, second->at) ?: COMPARE(first->stack, second->stack);
}

void overlay_init(struct overlay *overlay, const struct grouping *grouping, const struct group *group)
{
	const struct model *model = grouping->model;
	double period_ns = (double)MAX(model->period_ns, 1);
	*overlay = (struct overlay){
		.due_weight = group->total_ns / period_ns,
		.cost_share = fmax(grouping->sample_cost_ns, (double)model->sample_cost_ns) * (double)group->count /
			      group->total_ns,
		.counter_count = model->perf_counters.count,
		.events = must_calloc(model->perf_counters.count + 1, sizeof *overlay->events),
		.overflow_counts = must_calloc(model->perf_counters.count + 1, sizeof *overlay->overflow_counts),
	};
	double wall_ns = 0;
	vec_each(instance, &grouping->instances)
		wall_ns += group_has(group, instance) ? (double)(instance->to_ns - instance->from_ns) : 0;
	struct laying laying = { overlay, grouping, find_lead_ns(grouping, group),
				 fmax(period_ns, wall_ns / MAX_PROBES) };
	double shift = 0.5;
	vec_each(instance, &grouping->instances) {
		if (!group_has(group, instance))
			continue;
		lay_samples(&laying, instance);
		lay_calls(&laying, instance, shift);
		lay_overflows(&laying, instance);
		shift = fmod(shift + GOLDEN_STEP, 1);
	}
	vec_sort(&overlay->points, by_place);
	vec_sort(&overlay->overflows, by_place);
	vec_each(point, &overlay->points)
		overlay->weight += point->weight;
}

void overlay_deinit(struct overlay *overlay)
{
	vec_deinit(&overlay->points);
	vec_deinit(&overlay->overflows);
	free(overlay->events);
	free(overlay->overflow_counts);
}
