// A segment's own samples are few and so noisy, and noise in the segments that a barrier waits for becomes a bias; its
// class's samples are many but blur real differences. Each segment gets a blend, weighted by how much the class's
// segments are seen to differ beyond what sampling alone would cause.
#include "replay/factors.h"

#include "base/memory.h"

#include <math.h>

struct estimate {
	double mean, variance; // Of the factors of the class's samples.
	double error;          // Of the mean.
	double least, most;
	// Over its segments that have samples of their own:
	double steps, step_sum; // Squared differences between one sample and the next.
	double segments, spread_sum, inverse_count_sum;
};

struct reckoning {
	const struct plan *plan;
	const struct model *model;
	const struct change *change;
	struct factor_options options;
	double hidden_factor;
	float *stacks;
	struct estimate *estimates;
};

static void find_stack_factors(struct reckoning *reckoning)
{
	const struct code *code = &reckoning->model->code;
	const struct change *change = reckoning->change;
	reckoning->hidden_factor = 1;
	for (size_t i = 0; reckoning->options.hidden_waits_follow && i < change->speed_up_count; i++)
		reckoning->hidden_factor = fmin(reckoning->hidden_factor, 1 - change->speed_ups[i].by);
	for (uint32_t stack = 0; stack < code->stacks.count; stack++) {
		double factor = 1;
		for (size_t i = 0; i < change->speed_up_count; i++)
			if (change->speed_ups[i].target->stacks && change->speed_ups[i].target->stacks[stack])
				factor *= 1 - change->speed_ups[i].by;
		reckoning->stacks[stack] =
			(float)(stack_frame(code, stack)->is_spinning && factor == 1 ? reckoning->hidden_factor
										     : factor);
	}
}

static void estimate_class(struct reckoning *reckoning, const struct work_class *class, struct estimate *estimate)
{
	*estimate = (struct estimate){ .mean = 1, .least = 1, .most = 1 };
	if (!class->vote_count)
		return;
	const struct vote *votes = &reckoning->model->votes.items[class->first_vote];
	double sum = 0;
	double squares = 0;
	double shares = 0;
	double steps = 0;
	for (uint32_t i = 0; i < class->vote_count; i++) {
		double factor = reckoning->stacks[votes[i].stack];
		double step = i ? factor - reckoning->stacks[votes[i - 1].stack] : 0;
		shares += votes[i].share;
		sum += votes[i].share * factor;
		squares += votes[i].share * factor * factor;
		steps += step * step;
		estimate->least = fmin(estimate->least, factor);
		estimate->most = fmax(estimate->most, factor);
	}
	double count = class->vote_count;
	double reach = estimate->most - estimate->least;
	estimate->mean = sum / shares;
	estimate->variance = fmax(squares / shares - estimate->mean * estimate->mean, 0);
	// Neighbours that agree mean that the target is one stretch, whose ends are known well. One more sample could
	// always have shown something else.
	estimate->error = reckoning->model->origin.is_exact ? 0 : sqrt(steps / 2 + reach * reach / 2) / count;
}

// The errors of different classes are independent, so all of them at once go only part of the way.
static void shift_estimates(struct reckoning *reckoning)
{
	const struct model *model = reckoning->model;
	double sum_ns = 0;
	double squares = 0;
	for (size_t i = 1; i < model->classes.count; i++) {
		double error_ns = reckoning->estimates[i].error * model->classes.items[i].ran_ns;
		sum_ns += error_ns;
		squares += error_ns * error_ns;
	}
	for (size_t i = 1; i < model->classes.count; i++)
		reckoning->estimates[i].error *=
			sum_ns > 0 ? -reckoning->options.sampling_errors * sqrt(squares) / sum_ns : 0;
}

// The mean factor of the part's own samples; adds them to the class's sums.
static double observe(struct reckoning *reckoning, const struct part *part)
{
	struct estimate *estimate = &reckoning->estimates[part->class];
	if (estimate->variance < 1e-9)
		return estimate->mean;
	const struct sample *samples = &reckoning->model->threads.items[part->thread].samples.items[part->first_sample];
	double sum_ns = 0;
	double weight_ns = 0;
	for (uint32_t i = 0; i < part->sample_count; i++) {
		double factor = reckoning->stacks[samples[i].stack];
		double step = i ? factor - reckoning->stacks[samples[i - 1].stack] : 0;
		sum_ns += factor * samples[i].weight_ns;
		weight_ns += samples[i].weight_ns;
		estimate->step_sum += step * step;
	}
	double own = sum_ns / weight_ns;
	estimate->steps += part->sample_count - 1;
	estimate->segments++;
	estimate->spread_sum += (own - estimate->mean) * (own - estimate->mean);
	estimate->inverse_count_sum += 1.0 / fmax(part->sample_count, weight_ns / (double)reckoning->model->period_ns);
	return own;
}

// From 0, to go by the class alone, to 1.
static double trust_in_own(const struct reckoning *reckoning, const struct estimate *estimate, const struct part *part)
{
	if (estimate->variance < 1e-9)
		return 0;
	// Samples of finely mixed code are independent draws; those of long stretches err only at each change.
	double step = estimate->steps >= 8 ? estimate->step_sum / estimate->steps : 2 * estimate->variance;
	double mixing = fmin(step / (2 * estimate->variance), 1);
	double noise = step * (1 + 2 * mixing * mixing) / 6;
	double real = fmax((estimate->spread_sum - noise * estimate->inverse_count_sum) / estimate->segments, 0);
	double count = fmax(part->sample_count,
			    reckoning->model->threads.items[part->thread].samples.items[part->first_sample].weight_ns /
				    (double)reckoning->model->period_ns);
	return real > 0 ? real / (real + noise / count) : 0;
}

static double context_factor(const struct reckoning *reckoning, const struct part *part)
{
	double factor = 1;
	for (size_t i = 0; i < reckoning->change->speed_up_count; i++) {
		const struct speed_up *speed_up = &reckoning->change->speed_ups[i];
		uint32_t family = speed_up->target->family;
		if (family &&
		    (family == part->family ||
		     context_has(reckoning->model, reckoning->model->classes.items[part->class].context, family)))
			factor *= 1 - speed_up->by;
	}
	return factor;
}

static double wait_factor(const struct reckoning *reckoning, const struct part *part)
{
	if (part->is_unexplained)
		return reckoning->hidden_factor;
	double factor = reckoning->stacks[part->stack];
	if (part->gave_up && reckoning->options.drops_time_outs)
		return 0;
	return part->gave_up && factor == 1 ? reckoning->hidden_factor : factor;
}

static double part_factor(const struct reckoning *reckoning, const struct part *part, double own)
{
	if (part->is_wait)
		return wait_factor(reckoning, part);
	const struct work_class *class = &reckoning->model->classes.items[part->class];
	const struct estimate *estimate = &reckoning->estimates[part->class];
	double sampled = estimate->mean + estimate->error;
	if (part->sample_count)
		sampled += trust_in_own(reckoning, estimate, part) * (own - estimate->mean);
	double factor = class->sampled_share * CLAMP(sampled, estimate->least, estimate->most) +
			(1 - class->sampled_share) * reckoning->stacks[class->rest_stack];
	return reckoning->options.keeps_overhead || class->ran_ns <= 0
		       ? factor
		       : factor * (1 - class->overhead_ns / class->ran_ns);
}

struct change change_without(const struct change *change, const struct target *target)
{
	struct speed_up *speed_ups = must_calloc(change->speed_up_count + 1, sizeof *speed_ups);
	for (size_t i = 0; i < change->speed_up_count; i++)
		speed_ups[i] = change->speed_ups[i];
	speed_ups[change->speed_up_count] = (struct speed_up){ target, 1 };
	struct change without = *change;
	without.speed_ups = speed_ups;
	without.speed_up_count++;
	return without;
}

static void reckon(struct factors *factors, const struct plan *plan, const struct change *change,
		   struct factor_options options)
{
	const struct model *model = plan->model;
	struct reckoning reckoning = { .plan = plan,
				       .model = model,
				       .change = change,
				       .options = options,
				       .stacks = must_calloc(model->code.stacks.count, sizeof *reckoning.stacks),
				       .estimates = must_calloc(model->classes.count, sizeof *reckoning.estimates) };
	find_stack_factors(&reckoning);
	for (size_t i = 0; i < model->classes.count; i++)
		estimate_class(&reckoning, &model->classes.items[i], &reckoning.estimates[i]);
	shift_estimates(&reckoning);

	factors->parts = must_calloc(plan->parts.count, sizeof *factors->parts);
	for (size_t i = 0; i < plan->parts.count; i++)
		if (plan->parts.items[i].sample_count)
			factors->parts[i] = (float)observe(&reckoning, &plan->parts.items[i]);
	for (size_t i = 0; i < plan->parts.count; i++) {
		const struct part *part = &plan->parts.items[i];
		factors->parts[i] =
			(float)(part_factor(&reckoning, part, factors->parts[i]) * context_factor(&reckoning, part));
	}

	factors->wake_ns = plan->wake_ns - (options.keeps_overhead ? 0 : plan->wake_cost_ns);
	factors->threads = must_calloc(model->threads.count, sizeof *factors->threads);
	for (size_t thread = 0; thread < model->threads.count; thread++) {
		factors->threads[thread] = 1;
		for (size_t i = 0; i < change->speed_up_count; i++)
			if (change->speed_ups[i].target->threads && change->speed_ups[i].target->threads[thread])
				factors->threads[thread] *= (float)(1 - change->speed_ups[i].by);
	}
	free(reckoning.stacks);
	free(reckoning.estimates);
}

void factors_init(struct factors *factors, const struct plan *plan, const struct change *change,
		  struct factor_options options)
{
	reckon(factors, plan, change, options);
	factors->rest = change->spread_count ? must_calloc(change->spread_count, sizeof *factors->rest) : NULL;
	struct change before = *change;
	for (size_t i = 0; i < change->spread_count; i++) {
		struct change without = change_without(&before, change->spreads[i].target);
		reckon(&factors->rest[i], plan, &without, options);
		factors->rest[i].rest = i + 1 < change->spread_count ? &factors->rest[i + 1] : NULL;
		free(i ? (struct speed_up *)before.speed_ups : NULL);
		before = without;
	}
	free(change->spread_count ? (struct speed_up *)before.speed_ups : NULL);
}

void factors_deinit(struct factors *factors)
{
	for (const struct factors *each = factors->rest; each; each = each->rest) {
		free(each->parts);
		free(each->threads);
	}
	free(factors->parts);
	free(factors->threads);
	free(factors->rest);
}
