// Finds the threads that the run waits for, and those whose work had no end of its own: they were told to stop, or the
// recording stopped.
#include "replay/planner.h"

// A thread that ends within this share of its life after a join began did not just happen to finish then.
#define PROMPT_SHARE 0.02
// This share of a recording counts as its beginning, or its end.
#define EDGE_SHARE 0.1

static bool waits_for_others(const struct thread *thread)
{
	vec_each(block, &thread->blocks)
		if (block->cause == CAUSE_THREAD && block->call != CALL_LOCK && block->call != CALL_READ_LOCK)
			return true;
	return thread->poll_loops.count > 0;
}

static bool are_peers(const struct model *model, uint32_t a, uint32_t b)
{
	return a && model->threads.items[a].entry == model->threads.items[b].entry;
}

// Whether it came to the join only because it had seen that thread, or its peers, finish.
static bool has_awaited(const struct model *model, const struct thread *joiner, const struct event *join,
			int64_t since_ns)
{
	for (size_t i = count_until(&joiner->blocks, join->time_ns - 1);
	     i-- && joiner->blocks.items[i].to_ns > since_ns;)
		if (are_peers(model, joiner->blocks.items[i].waker, join->value))
			return true;
	size_t samples = count_until(&joiner->samples, join->time_ns);
	return samples && stack_frame(&model->code, joiner->samples.items[samples - 1].stack)->is_spinning;
}

// Threads that split one job evenly end together too. `seen` keeps the functions of the joiners so far.
static bool do_same_work(const struct model *model, const struct thread *joiner, const struct thread *thread,
			 struct map *seen)
{
	uint32_t number = thread_number(model, joiner);
	if (!map_get(seen, number, UINT64_MAX)) {
		map_set(seen, number, UINT64_MAX, 1);
		vec_each(sample, &joiner->samples)
			map_set(seen, number, stack_owner_function(&model->code, sample->stack), 1);
		vec_each(block, &joiner->blocks)
			map_set(seen, number, stack_owner_function(&model->code, block->stack), 1);
	}
	size_t same = 0;
	vec_each(sample, &thread->samples)
		same += map_get(seen, number, stack_owner_function(&model->code, sample->stack));
	vec_each(block, &thread->blocks)
		same += map_get(seen, number, stack_owner_function(&model->code, block->stack));
	return 2 * same >= thread->samples.count + thread->blocks.count;
}

static void find_stopped(struct planner *planner, const struct thread *joiner, struct map *seen)
{
	const struct model *model = planner->model;
	const struct event *first = NULL;   // Of the joins of one team.
	const struct thread *before = NULL; // The first of the team that it joined before.
	vec_each(join, &joiner->events) {
		if (join->kind != EVENT_WAIT || join->call != CALL_JOIN || join->status != STATUS_OK || !join->value)
			continue;
		const struct thread *thread = &model->threads.items[join->value];
		int64_t life_ns = thread->to_ns - thread->from_ns;
		int64_t prompt_ns = (int64_t)(PROMPT_SHARE * (double)life_ns);
		if (!first || !are_peers(model, first->value, join->value) || first->time_ns < thread->from_ns) {
			before = first ? &model->threads.items[first->value] : NULL;
			first = join;
		}
		planner->plan->programs[join->value].may_be_stopped =
			2 * life_ns > model->to_ns - model->from_ns && thread->to_ns > first->time_ns &&
			thread->to_ns - first->time_ns < prompt_ns && !thread->runs_java && !waits_for_others(thread) &&
			!has_awaited(model, joiner, first, first->time_ns - prompt_ns) &&
			!do_same_work(model, joiner, thread, seen) &&
			!(before && do_same_work(model, before, thread, seen));
	}
}

// When it was last seen to do anything, as a share of the recording.
static double last_seen(const struct model *model, const struct thread *thread)
{
	const struct event *last = vec_last(&thread->events) - 1;
	int64_t seen_ns = last->flags & EVENT_UNFINISHED ? last[-1].time_ns : thread->to_ns;
	return (double)(seen_ns - model->from_ns) / (double)MAX(model->to_ns - model->from_ns, 1);
}

// Threads that were cut off hold nothing up, unless no other lasted. Even then, one that slept all through does not,
// if another worked on.
static void find_essential(struct planner *planner)
{
	const struct model *model = planner->model;
	bool any_lasted = false;
	bool any_worked_on = false;
	threads_each(thread, model) {
		bool is_late = last_seen(model, thread) > 1 - EDGE_SHARE;
		any_lasted |= is_late && !thread->is_cut_off;
		any_worked_on |= is_late && !thread->is_housekeeping;
	}
	threads_each(thread, model) {
		bool is_bystander = thread->is_housekeeping || (any_worked_on && last_seen(model, thread) < EDGE_SHARE);
		planner->plan->programs[thread_number(model, thread)].is_essential =
			!thread->is_cut_off || (!any_lasted && !is_bystander);
	}
}

static void find_interrupted(struct planner *planner)
{
	const struct model *model = planner->model;
	size_t cut = 0;
	threads_each(thread, model)
		cut += thread->to_ns == model->to_ns;
	if (!model->is_partial || cut < 2)
		return;
	threads_each(thread, model)
		planner->plan->programs[thread_number(model, thread)].is_interrupted =
			thread->to_ns == model->to_ns && !thread->is_housekeeping &&
			last_seen(model, thread) > 1 - EDGE_SHARE;
}

void find_endings(struct planner *planner)
{
	const struct model *model = planner->model;
	find_essential(planner);
	if (has_tasks(&model->tasks) || model->origin.format)
		return;
	struct map seen = { 0 };
	threads_each(thread, model)
		find_stopped(planner, thread, &seen);
	map_deinit(&seen);
	find_interrupted(planner);
}

const struct thread *stopped_thread(const struct plan *plan)
{
	threads_each(thread, plan->model)
		if (plan->programs[thread_number(plan->model, thread)].may_be_stopped)
			return thread;
	return NULL;
}
