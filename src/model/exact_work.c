// Where slices say exactly what each segment did, its class has one vote for each of its stacks, and no doubt.
#include "base/memory.h"
#include "model/profile.h"
#include "model/work.h"

static uint32_t add_class(struct model *model, const struct profile *profile, double ran_ns)
{
	vec_push(&model->classes, (struct work_class){ .rest_stack = model->origin.gap_stack,
						       .first_vote = (uint32_t)model->votes.count,
						       .vote_count = (uint32_t)profile->stacks.count,
						       .sampled_share = profile->stacks.count > 0 });
	vec_each(stack, &profile->stacks)
		vec_push(&model->votes, (struct vote){ *stack, (float)(profile->stack_ns[*stack] / ran_ns) });
	return (uint32_t)model->classes.count - 1;
}

// Equal for segments with the same stacks in the same proportions, to a part in 65,536 each.
static uint64_t make_up(const struct profile *profile, double ran_ns)
{
	uint64_t hash = 0;
	vec_each(stack, &profile->stacks)
		hash += map_hash(*stack, (uint64_t)(profile->stack_ns[*stack] / ran_ns * 0x1p16));
	return hash;
}

void work_classify_exactly(struct model *model)
{
	struct map classes = { 0 };
	struct profile profile;
	profile_init(&profile, model);
	threads_each(thread, model) {
		thread->classes = must_calloc(thread->events.count, sizeof *thread->classes);
		for (size_t i = 1; i < thread->events.count; i++) {
			profile_clear(&profile);
			profile_add_running(&profile, thread, thread->events.items[i - 1].time_ns,
					    thread->events.items[i].time_ns);
			double ran_ns = 0;
			vec_each(stack, &profile.stacks)
				ran_ns += profile.stack_ns[*stack];
			uint32_t class = map_number(&classes, make_up(&profile, ran_ns), profile.stacks.count);
			thread->classes[i] = class < model->classes.count ? class : add_class(model, &profile, ran_ns);
			model->classes.items[class].ran_ns += ran_ns;
		}
	}
	profile_deinit(&profile);
	map_deinit(&classes);
}
