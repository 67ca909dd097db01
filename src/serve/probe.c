#include "serve/probe.h"

#include "serve/strip.h"

const struct span *probe_span(struct probe *probe, int64_t time_ns)
{
	probe->spans = count_onward(&probe->thread->spans, probe->spans, time_ns);
	return probe->spans && time_ns < probe->thread->to_ns ? &probe->thread->spans.items[probe->spans - 1] : NULL;
}

// The event that ends the segment, or NULL.
static const struct event *next_event(struct probe *probe, int64_t time_ns)
{
	probe->events = count_onward(&probe->thread->events, probe->events, time_ns);
	return probe->events && probe->events < probe->thread->events.count
		       ? &probe->thread->events.items[probe->events]
		       : NULL;
}

uint32_t probe_stack(struct probe *probe, int64_t time_ns)
{
	const struct thread *thread = probe->thread;
	const struct span *span = probe_span(probe, time_ns);
	const struct event *next = next_event(probe, time_ns);
	if (!span || !next)
		return 0;
	if (probe->model->origin.is_exact) {
		const struct slice *slice = slices_at(&thread->slices, time_ns);
		return slice ? slice->stack : 0;
	}
	if (span->state == STATE_WAITING)
		return thread->blocks.items[span->block].stack;
	probe->samples = count_onward(&thread->samples, probe->samples, time_ns);
	uint32_t stack = 0;
	int64_t least_ns = INT64_MAX;
	for (size_t i = probe->samples ? probe->samples - 1 : 0; i <= probe->samples && i < thread->samples.count;
	     i++) {
		const struct sample *sample = &thread->samples.items[i];
		int64_t distance_ns = llabs(sample->time_ns - time_ns);
		bool is_within = sample->time_ns >= next[-1].time_ns && sample->time_ns <= next->time_ns;
		if (is_within && distance_ns < least_ns) {
			least_ns = distance_ns;
			stack = sample->stack;
		}
	}
	return stack ? stack : next->kind == EVENT_RESUME ? next->stack : 0;
}

uint32_t probe_context(struct probe *probe, int64_t time_ns)
{
	return next_event(probe, time_ns) ? probe->model->classes.items[probe->thread->classes[probe->events]].context
					  : 0;
}
