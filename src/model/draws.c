#include "model/draws.h"

#include "base/memory.h"

#include <math.h>

void draws_init(struct draws *draws, const struct model *model)
{
	*draws = (struct draws){ model, must_calloc(model->votes.count + 1, sizeof *draws->reached),
				 must_calloc(model->classes.count + 1, sizeof *draws->turns) };
	vec_each(class, &model->classes) {
		double sum = 0;
		for (uint32_t i = class->first_vote; i < class->first_vote + class->vote_count; i++)
			draws->reached[i] = sum += class->sampled_share * model->votes.items[i].share;
	}
}

void draws_deinit(struct draws *draws)
{
	free(draws->reached);
	free(draws->turns);
}

uint32_t draws_next_stack(struct draws *draws, uint32_t class_number)
{
	const struct work_class *class = &draws->model->classes.items[class_number];
	double turn = draws->turns[class_number] = fmod(draws->turns[class_number] + GOLDEN_STEP, 1);
	uint32_t low = class->first_vote, end = low + class->vote_count;
	for (uint32_t high = end; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		if (draws->reached[middle] < turn)
			low = middle + 1;
		else
			high = middle;
	}
	return low < end ? draws->model->votes.items[low].stack : class->rest_stack;
}
