#include "analysis/costs.h"

#include "base/parallel.h"

static void measure_threads(struct costs *costs)
{
	threads_each(thread, costs->running.model) {
		costs->ran_ns += (double)thread->state_ns[STATE_RUNNING];
		profile_add_running(&costs->running, thread, thread->from_ns, thread->to_ns);
		vec_each(block, &thread->blocks)
			if (block->cause == CAUSE_OUTSIDE)
				profile_add_stack(&costs->outside, block->stack,
						  (double)(block->woken_ns - block->from_ns));
	}
	profile_finish(&costs->running);
}

static void measure_job(void *context, size_t index)
{
	struct costs *costs = context;
	if (index == 0) {
		measure_threads(costs);
		return;
	}
	critical_path_init(&costs->path, costs->critical.model);
	critical_path_profile(&costs->path, &costs->critical);
	profile_finish(&costs->critical);
}

void costs_init(struct costs *costs, const struct model *model)
{
	*costs = (struct costs){ 0 };
	profile_init(&costs->running, model);
	profile_init(&costs->outside, model);
	profile_init(&costs->critical, model);
	parallel_for(2, measure_job, costs);
}

void costs_deinit(struct costs *costs)
{
	profile_deinit(&costs->running);
	profile_deinit(&costs->outside);
	profile_deinit(&costs->critical);
	vec_deinit(&costs->path);
}
