#include "export/weighed.h"

#include "analysis/imported.h"
#include "analysis/words.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

enum {
	MAX_PARTS = 256 // Each costs a pass over the threads, or over the critical path.
};

static bool counts_samples(const struct export_job *job)
{
	return job->weight == WEIGHT_RUNNING && imported_counts_samples(job->model);
}

const char *weighed_unit(const struct export_job *job)
{
	return counts_samples(job) || !origin_has(&job->model->origin, CONTENT_TIME) ? job->model->origin.unit : NULL;
}

struct weighing {
	const struct export_job *job;
	struct selection selection;
	struct profile profile;
	double owed; // What rounding has left over, so that the total stays.
	void (*take)(void *context, const struct weighed_part *part);
	void *context;
};

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void weigh_part(struct weighing *weighing, const struct thread *own, const char *name)
{
	const struct model *model = weighing->job->model;
	struct profile *profile = &weighing->profile;
	profile_clear(profile);
	if (counts_samples(weighing->job)) {
		threads_each(thread, model)
			if (weighing->selection.threads[thread_number(model, thread)])
				imported_add_sample_counts(profile, thread);
	} else {
		selection_profile(&weighing->selection, profile);
	}
	vec_sort(&profile->stacks, compare_numbers);
	double scale = origin_has(&model->origin, CONTENT_TIME) ? 1 : model->origin.ns_per_unit;
	struct weighed_part part = { own, .name = name };
	vec_each(stack, &profile->stacks) {
		weighing->owed += profile->stack_ns[*stack] / scale;
		int64_t weight = llround(fmin(weighing->owed, (double)(INT64_MAX / 2 - part.total)));
		if (weight <= 0)
			continue;
		vec_push(&part.stacks, (struct weighed_stack){ *stack, weight });
		weighing->owed -= (double)weight;
		part.total += weight;
	}
	if (part.stacks.count)
		weighing->take(weighing->context, &part);
	vec_deinit(&part.stacks);
}

static int compare_threads(const void *left, const void *right, void *thread_ns)
{
	double a = ((const double *)thread_ns)[*(const uint32_t *)left];
	double b = ((const double *)thread_ns)[*(const uint32_t *)right];
	return a != b ? COMPARE(b, a) : compare_numbers(left, right);
}

void weighed_parts_each(const struct export_job *job, bool is_by_thread,
			void (*take)(void *context, const struct weighed_part *part), void *context)
{
	const struct model *model = job->model;
	critical_path path = { 0 };
	if (job->weight == WEIGHT_CRITICAL)
		critical_path_init(&path, model);
	struct weighing weighing = { job, { job->weight, .path = &path }, .take = take, .context = context };
	profile_init(&weighing.profile, model);
	double *thread_ns = must_calloc(model->threads.count, sizeof *thread_ns);
	u32_vec order = { 0 };
	threads_each(thread, model)
		vec_push(&order, thread_number(model, thread));
	size_t own_count =
		is_by_thread && origin_has(&model->origin, CONTENT_TIMELINE) ? MIN(order.count, MAX_PARTS) : 0;
	if (own_count) {
		selection_thread_times(&weighing.selection, model, thread_ns);
		qsort_r(order.items, order.count, sizeof *order.items, compare_threads, thread_ns);
	}
	bool *is_chosen = must_calloc(model->threads.count, sizeof *is_chosen);
	weighing.selection.threads = is_chosen;
	for (size_t i = 0; i < order.count; i++) {
		const struct thread *thread = &model->threads.items[order.items[i]];
		is_chosen[order.items[i]] = true;
		if (i < own_count)
			weigh_part(&weighing, thread, thread_label(model, thread));
		is_chosen[order.items[i]] = i >= own_count;
	}
	weigh_part(&weighing, NULL, own_count ? "other threads" : "all");
	free(is_chosen);
	free(thread_ns);
	vec_deinit(&order);
	vec_deinit(&path);
	profile_deinit(&weighing.profile);
}

void weighed_frames(const struct code *code, uint32_t stack, u32_vec *frames)
{
	size_t depth = !stack;
	for (uint32_t at = stack; at; at = stack_caller(code, at))
		depth++;
	frames->count = 0;
	vec_extend(frames, depth);
	for (uint32_t at = stack; at; at = stack_caller(code, at))
		frames->items[--depth] = code->stacks.items[at].frame;
}

const char *weighed_frame_name(const struct code *code, uint32_t frame)
{
	return frame ? code->functions.items[code->frames.items[frame].function].name : "[unknown]";
}
