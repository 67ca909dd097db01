#include "model/profile.h"

#include "base/duration.h"
#include "base/memory.h"
#include "model/work.h"

void profile_init(struct profile *profile, const struct model *model)
{
	*profile = (struct profile){
		.model = model,
		.stack_ns = must_calloc(model->code.stacks.count, sizeof *profile->stack_ns),
		.class_ns = must_calloc(model->classes.count, sizeof *profile->class_ns),
	};
}

void profile_deinit(struct profile *profile)
{
	free(profile->stack_ns);
	free(profile->class_ns);
	vec_deinit(&profile->stacks);
	vec_deinit(&profile->classes);
}

void profile_clear(struct profile *profile)
{
	vec_each(class, &profile->classes)
		profile->class_ns[*class] = 0;
	vec_each(stack, &profile->stacks)
		profile->stack_ns[*stack] = 0;
	profile->classes.count = profile->stacks.count = 0;
}

static void add(double *sums_ns, u32_vec *used, uint32_t index, double time_ns)
{
	if (time_ns <= 0)
		return;
	if (sums_ns[index] == 0)
		vec_push(used, index);
	sums_ns[index] += time_ns;
}

void profile_add_stack(struct profile *profile, uint32_t stack, double time_ns)
{
	add(profile->stack_ns, &profile->stacks, stack, time_ns);
}

void profile_add_class(struct profile *profile, uint32_t class, double time_ns)
{
	add(profile->class_ns, &profile->classes, class, time_ns);
}

// Adds part of a long segment by the samples in that part.
static void add_sampled(struct profile *profile, const struct thread *thread, uint32_t class_number, int64_t from_ns,
			int64_t to_ns, double ran_ns)
{
	const struct work_class *class = &profile->model->classes.items[class_number];
	size_t first = count_until(&thread->samples, from_ns);
	size_t end = count_until(&thread->samples, to_ns);
	double weight_ns = 0;
	for (size_t i = first; i < end; i++)
		weight_ns += thread->samples.items[i].weight_ns;
	// Within a sample of what is due, the difference is chance; beyond that, it is time in the kernel.
	double due_ns = ran_ns * class->sampled_share;
	double period_ns = (double)profile->model->period_ns;
	double sampled_ns = first == end ? 0 : MIN(ran_ns, CLAMP(due_ns, weight_ns - period_ns, weight_ns + period_ns));
	for (size_t i = first; i < end; i++)
		profile_add_stack(profile, thread->samples.items[i].stack,
				  sampled_ns * thread->samples.items[i].weight_ns / weight_ns);
	profile_add_stack(profile, class->rest_stack, ran_ns - sampled_ns);
}

static void add_slices(struct profile *profile, const struct thread *thread, int64_t from_ns, int64_t to_ns)
{
	const struct span *span = thread_span_at(thread, from_ns);
	int64_t before_ns = thread_ran_next_ns(thread, &span, from_ns);
	for (struct slice_walk walk = slice_walk_over(&thread->slices, from_ns, to_ns); slice_walk_next(&walk);) {
		int64_t ran_ns = thread_ran_next_ns(thread, &span, walk.to_ns) - before_ns;
		profile_add_stack(profile, walk.slice ? walk.slice->stack : profile->model->origin.gap_stack,
				  (double)ran_ns);
		before_ns += ran_ns;
	}
}

void profile_add_running(struct profile *profile, const struct thread *thread, int64_t from_ns, int64_t to_ns)
{
	from_ns = MAX(from_ns, thread->from_ns);
	if (profile->model->origin.is_exact) {
		add_slices(profile, thread, from_ns, MIN(to_ns, thread->to_ns));
		return;
	}
	const struct span *span = thread_span_at(thread, from_ns);
	int64_t before_ns = thread_ran_next_ns(thread, &span, from_ns);
	for (size_t i = count_until(&thread->events, from_ns); i < thread->events.count && from_ns < to_ns; i++) {
		int64_t until_ns = MIN(thread->events.items[i].time_ns, to_ns);
		int64_t ran_ns = thread_ran_next_ns(thread, &span, until_ns) - before_ns;
		if (ran_ns >= work_long_ns(profile->model))
			add_sampled(profile, thread, thread->classes[i], from_ns, until_ns, (double)ran_ns);
		else
			profile_add_class(profile, thread->classes[i], (double)ran_ns);
		before_ns += ran_ns;
		from_ns = until_ns;
	}
}

void profile_finish(struct profile *profile)
{
	const struct model *model = profile->model;
	vec_each(number, &profile->classes) {
		const struct work_class *class = &model->classes.items[*number];
		double sampled_ns = profile->class_ns[*number] * class->sampled_share;
		for (uint32_t i = class->first_vote; i < class->first_vote + class->vote_count; i++)
			profile_add_stack(profile, model->votes.items[i].stack,
					  sampled_ns * model->votes.items[i].share);
		profile_add_stack(profile, class->rest_stack, profile->class_ns[*number] - sampled_ns);
		profile->class_ns[*number] = 0;
	}
	profile->classes.count = 0;
}

uint32_t profile_top_owner(const struct profile *profile)
{
	const struct code *code = &profile->model->code;
	struct map function_ns = { 0 };
	struct map owner_ns = { 0 };
	vec_each(stack, &profile->stacks) {
		uint32_t owner = stack_owner(code, *stack);
		uint64_t time_ns = (uint64_t)MIN(profile->stack_ns[*stack], (double)MAX_TIME_NS) + 1;
		map_add(&function_ns, stack_frame(code, owner)->function, 0, time_ns);
		map_add(&owner_ns, owner, 0, time_ns);
	}
	uint32_t top = 0;
	uint64_t top_ns[2] = { 0, 0 };
	map_each(entry, &owner_ns) {
		uint64_t time_ns = map_get(&function_ns, stack_frame(code, (uint32_t)entry->a)->function, 0);
		if (time_ns > top_ns[0] || (time_ns == top_ns[0] && entry->value > top_ns[1])) {
			top = (uint32_t)entry->a;
			top_ns[0] = time_ns;
			top_ns[1] = entry->value;
		}
	}
	map_deinit(&function_ns);
	map_deinit(&owner_ns);
	return top;
}

void profile_sum_functions(const struct profile *profile, double *self_ns, double *total_ns)
{
	const struct code *code = &profile->model->code;
	uint32_t *counted_for = must_calloc(code->functions.count, sizeof *counted_for);
	vec_each(stack, &profile->stacks) {
		if (self_ns)
			self_ns[stack_frame(code, *stack)->function] += profile->stack_ns[*stack];
		if (total_ns && !*stack)
			total_ns[0] += profile->stack_ns[0];
		for (uint32_t at = *stack; total_ns && at; at = stack_caller(code, at)) {
			uint32_t function = stack_frame(code, at)->function;
			if (counted_for[function] != *stack)
				total_ns[function] += profile->stack_ns[*stack];
			counted_for[function] = *stack;
		}
	}
	free(counted_for);
}
