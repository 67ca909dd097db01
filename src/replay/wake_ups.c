// Measures how long this machine takes to get a woken thread running, how much of that the sampler adds, and how late a
// sleep ends.
#include "base/duration.h"
#include "replay/planner.h"

#include <math.h>

enum {
	MEASURED_BLOCKS = 1000,
	ENOUGH_BLOCKS = 5
};
// For a run that never woke a thread on to a free core. Measured values lie between 20 and 120 microseconds.
#define USUAL_WAKE_NS (30 * MICROSECOND_NS)
#define LONGEST_WAKE_NS (250 * MICROSECOND_NS)

static bool had_free_core(const struct model *model, int64_t time_ns)
{
	double running = 0;
	threads_each(thread, model)
		if (thread->from_ns <= time_ns && time_ns < thread->to_ns &&
		    thread_span_at(thread, time_ns)->state == STATE_RUNNING && ++running >= model->cores)
			return false;
	return true;
}

static double quantile(i64_vec *values, double share)
{
	vec_sort(values, compare_times);
	return (double)values->items[(size_t)(share * (double)(values->count - 1))];
}

void measure_wake_ups(struct planner *planner)
{
	const struct model *model = planner->model;
	size_t total = 0;
	threads_each(thread, model)
		total += thread->blocks.count;
	size_t stride = total / MEASURED_BLOCKS + 1;
	size_t passed = 0, idle_blocks = 0;
	i64_vec wakes = { 0 };
	i64_vec oversleeps = { 0 };
	threads_each(thread, model) {
		vec_each(block, &thread->blocks) {
			if (passed++ % stride)
				continue;
			int64_t middle_ns = block->from_ns + (block->to_ns - block->from_ns) / 2;
			idle_blocks += model->switch_cost_ns && had_free_core(model, middle_ns);
			if (block->call == CALL_SLEEP && block->woken_ns < block->to_ns)
				vec_push(&oversleeps, block->to_ns - block->woken_ns);
			else if (block->waker && block->call != CALL_SLEEP && block->waker_ns == block->woken_ns &&
				 had_free_core(model, block->woken_ns))
				vec_push(&wakes, block->to_ns - block->woken_ns);
		}
	}
	bool is_measured = wakes.count >= ENOUGH_BLOCKS || (wakes.count && model->sampler == SAMPLER_NONE);
	planner->plan->wake_ns = is_measured                      ? quantile(&wakes, 0.5)
				 : model->sampler == SAMPLER_NONE ? 0
								  : (double)USUAL_WAKE_NS;
	// Any longer, and the core was not free: another program had it.
	if (model->sampler != SAMPLER_NONE && planner->plan->wake_ns > (double)LONGEST_WAKE_NS)
		planner->plan->wake_ns = (double)USUAL_WAKE_NS;
	planner->plan->wake_cost_ns = is_measured ? fmin((double)model->switch_cost_ns, planner->plan->wake_ns / 2) : 0;
	planner->plan->switching_ns = (double)(2 * idle_blocks * stride) * (double)model->switch_cost_ns;
	// The later ones also waited for a core.
	planner->oversleep_ns = oversleeps.count ? quantile(&oversleeps, 0.25) : 0;
	vec_deinit(&wakes);
	vec_deinit(&oversleeps);
}
