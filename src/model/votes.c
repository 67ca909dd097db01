#include "model/votes.h"

#include "base/memory.h"

#include <math.h>

// Segments of up to this many periods are laid over one another, to weigh samples by their place.
enum {
	FOLDED_PERIODS = 8
};

struct ballot {
	uint32_t class, stack;
	double place; // In its segment, from 0 to 1.
	double weight_ns;
};

struct tally {
	double segments;
	double brief_ns; // In threads that ran for less than a few periods in all.
	double variance; // Of the number of samples that the class should get, in periods squared.
};

struct count {
	struct model *model;
	VEC(struct ballot) ballots;
	struct tally *tallies;
};

static void collect(struct count *count, const struct thread *thread)
{
	struct model *model = count->model;
	const struct span *span = thread->spans.items;
	size_t next_sample = 0;
	int64_t before_ns = 0;
	for (size_t i = 1; i < thread->events.count; i++) {
		const struct event *event = &thread->events.items[i];
		const struct span *first_span = span;
		int64_t ran_ns = thread_ran_next_ns(thread, &span, event->time_ns) - before_ns;
		struct tally *tally = &count->tallies[thread->classes[i]];
		tally->segments++;
		tally->brief_ns += thread->state_ns[STATE_RUNNING] < 2 * model->period_ns ? (double)ran_ns : 0;
		// Samples come like clockwork, so only the two ends of each stretch on a core add chance.
		tally->variance +=
			fmin((double)ran_ns / (double)model->period_ns, (1 + (double)(span - first_span) / 2) / 4);

		int64_t cost_ns =
			event[-1].kind == EVENT_WAIT ? model->wait_cost_ns
			: (event[-1].stack && event[-1].kind != EVENT_RESUME) || event[-1].kind == EVENT_STRAND
				? model->event_cost_ns
				: 0;
		for (; next_sample < thread->samples.count &&
		       thread->samples.items[next_sample].time_ns <= event->time_ns;
		     next_sample++) {
			const struct sample *sample = &thread->samples.items[next_sample];
			double place =
				(double)(thread_ran_ns(thread, sample->time_ns) - before_ns) / (double)MAX(ran_ns, 1);
			vec_push(&count->ballots,
				 (struct ballot){ thread->classes[i], sample->stack, place, sample->weight_ns });
			cost_ns += model->sample_cost_ns;
		}
		model->classes.items[thread->classes[i]].overhead_ns += (double)cost_ns;
		before_ns += ran_ns;
	}
}

static int compare_ballots(const void *left, const void *right)
{
	const struct ballot *a = left;
	const struct ballot *b = right;
	return a->class != b->class ? COMPARE(a->class, b->class) : COMPARE(a->place, b->place);
}

// In short segments a sample speaks for the stretch around its place, so that a part of them which drew few samples by
// chance, or by keeping step with the sampler, still gets its due. Taking two neighbours on each side steadies that.
static double reach(const struct ballot *ballots, size_t count, size_t at)
{
	double below = at >= 2 ? ballots[at - 2].place : -ballots[1 - at].place;
	double above = at + 2 < count ? ballots[at + 2].place : 2 - ballots[2 * count - 3 - at].place;
	return above - below + 1e-9;
}

static void weigh(struct count *count, uint32_t number, const struct ballot *ballots, size_t ballot_count)
{
	struct model *model = count->model;
	struct work_class *class = &model->classes.items[number];
	const struct tally *tally = &count->tallies[number];
	double period_ns = (double)model->period_ns;

	double sampled_ns = 0;
	for (size_t i = 0; i < ballot_count; i++)
		sampled_ns += ballots[i].weight_ns;
	// Samples that fall in the kernel are dropped: a shortfall beyond chance is time spent there.
	bool falls_short = model->sampler != SAMPLER_TIMER &&
			   class->ran_ns - sampled_ns > (1 + 2.5 * sqrt(tally->variance)) * period_ns;
	class->sampled_share = !ballot_count ? 0 : falls_short ? sampled_ns / class->ran_ns : 1;
	class->overhead_ns = fmin(class->overhead_ns, class->ran_ns / 2);

	// A thread shorter than the period is seldom sampled wherever it spends its time, and so is a small class.
	bool is_brief = !class->call_stack &&
			(!falls_short || 2 * tally->brief_ns > class->ran_ns || model->sampler != SAMPLER_PERF);
	class->rest_stack = is_brief ? code_placeholder_stack(&model->code, class->entry, "[unsampled]")
				     : code_placeholder_stack(&model->code, class->call_stack, "[kernel]");
	if (stack_function(&model->code, class->call_stack)->is_routine)
		class->rest_stack = class->call_stack;

	bool is_folded =
		ballot_count >= 8 && !falls_short && class->ran_ns < FOLDED_PERIODS * period_ns * tally->segments;
	double total = 0;
	for (size_t i = 0; i < ballot_count; i++)
		total += is_folded ? reach(ballots, ballot_count, i) : ballots[i].weight_ns;
	class->first_vote = (uint32_t)model->votes.count;
	class->vote_count = (uint32_t)ballot_count;
	for (size_t i = 0; i < ballot_count; i++) {
		double weight = is_folded ? reach(ballots, ballot_count, i) : ballots[i].weight_ns;
		vec_push(&model->votes, (struct vote){ .stack = ballots[i].stack, .share = (float)(weight / total) });
	}
}

void votes_count(struct model *model)
{
	struct count count = { .model = model, .tallies = must_calloc(model->classes.count, sizeof *count.tallies) };
	vec_reserve(&count.ballots, 1);
	threads_each(thread, model)
		collect(&count, thread);
	vec_sort(&count.ballots, compare_ballots);
	size_t end = 0;
	for (uint32_t number = 1; number < model->classes.count; number++) {
		size_t first = end;
		while (end < count.ballots.count && count.ballots.items[end].class == number)
			end++;
		weigh(&count, number, count.ballots.items + first, end - first);
	}
	vec_deinit(&count.ballots);
	free(count.tallies);
}
