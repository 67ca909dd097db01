#include "analysis/frames/activities.h"

#include "base/memory.h"
#include "model/draws.h"
#include "model/work.h"

struct context_facts {
	uint32_t region;
	uint64_t terms;
};

struct follower {
	struct activities *activities;
	const struct model *model;
	const struct frames_term *terms;
	size_t term_count;
	struct map posture_numbers, activity_numbers;
	struct context_facts *contexts;
	uint64_t state_terms[STATE_COUNT];
	struct draws draws; // It has a model only if a term names code.
	// The thread being followed, and what its latest activity was made from.
	const struct thread *thread;
	const struct span *span;
	bool is_span_known;
	struct context_facts known;
	uint64_t thread_terms;
	uint32_t activity;
};

static void turn_to(struct follower *follower, int64_t time_ns, uint32_t activity)
{
	if (activity != follower->activity)
		vec_push(&follower->activities->turns, (struct turn){ time_ns, follower->activity, activity });
	follower->activity = activity;
}

static uint32_t activity_of(struct follower *follower, const struct span *span, struct context_facts facts)
{
	struct activities *activities = follower->activities;
	struct posture posture = { .state = span->state, .region = facts.region };
	if (span->state == STATE_WAITING) {
		const struct block *block = &follower->thread->blocks.items[span->block];
		posture.call = block->call;
		bool is_named =
			block->call == CALL_LOCK || block->call == CALL_READ_LOCK || block->call == CALL_BARRIER;
		posture.family = is_named ? follower->model->objects.items[block->object].family : 0;
	}
	struct activity activity = {
		.posture = map_number(&follower->posture_numbers, map_pair(posture.state, posture.call),
				      map_pair(posture.family, posture.region)),
		.terms = facts.terms | follower->thread_terms | follower->state_terms[span->state],
	};
	if (activity.posture == activities->postures.count)
		vec_push(&activities->postures, posture);
	uint32_t number = map_number(&follower->activity_numbers, activity.posture, activity.terms);
	if (number == activities->items.count)
		vec_push(&activities->items, activity);
	return number;
}

// Follows the thread's states through a stretch with one context and one stack.
static void cover(struct follower *follower, int64_t from_ns, int64_t to_ns, uint32_t context, uint32_t stack)
{
	struct context_facts facts = follower->contexts[context];
	for (size_t i = 0; stack && i < follower->term_count; i++)
		if (follower->terms[i].target.stacks && follower->terms[i].target.stacks[stack])
			facts.terms |= UINT64_C(1) << i;
	const struct span *last = vec_last(&follower->thread->spans);
	while (from_ns < to_ns) {
		while (follower->span != last && follower->span[1].from_ns <= from_ns) {
			follower->span++;
			follower->is_span_known = false;
		}
		if (!follower->is_span_known || facts.region != follower->known.region ||
		    facts.terms != follower->known.terms)
			turn_to(follower, from_ns, activity_of(follower, follower->span, facts));
		follower->is_span_known = true;
		follower->known = facts;
		from_ns = follower->span == last ? to_ns : follower->span[1].from_ns;
	}
}

static void cover_with_stacks(struct follower *follower, size_t index, uint32_t context)
{
	const struct thread *thread = follower->thread;
	const struct event *event = &thread->events.items[index];
	int64_t from_ns = event[-1].time_ns;
	if (follower->model->origin.is_exact) {
		for (struct slice_walk walk = slice_walk_over(&thread->slices, from_ns, event->time_ns);
		     slice_walk_next(&walk);)
			cover(follower, walk.from_ns, walk.to_ns, context, walk.slice ? walk.slice->stack : 0);
		return;
	}
	int64_t ran_ns = thread_ran_ns(thread, event->time_ns) - thread_ran_ns(thread, from_ns);
	if (event->kind == EVENT_RESUME && 2 * ran_ns < event->time_ns - from_ns) {
		cover(follower, from_ns, event->time_ns, context, event->stack);
		return;
	}
	size_t at = count_until(&thread->samples, from_ns);
	size_t end = ran_ns < work_long_ns(follower->model) ? at : count_until(&thread->samples, event->time_ns);
	if (at == end)
		cover(follower, from_ns, event->time_ns, context,
		      draws_next_stack(&follower->draws, thread->classes[index]));
	for (const struct sample *samples = thread->samples.items; at < end; at++) {
		int64_t until_ns = at + 1 < end ? (samples[at].time_ns + samples[at + 1].time_ns) / 2 : event->time_ns;
		cover(follower, from_ns, until_ns, context, samples[at].stack);
		from_ns = until_ns;
	}
}

static void follow(struct follower *follower, const struct thread *thread)
{
	const struct model *model = follower->model;
	follower->thread = thread;
	follower->span = thread->spans.items;
	follower->is_span_known = false;
	follower->thread_terms = 0;
	for (size_t i = 0; i < follower->term_count; i++)
		if (follower->terms[i].target.threads &&
		    follower->terms[i].target.threads[thread_number(model, thread)])
			follower->thread_terms |= UINT64_C(1) << i;
	for (size_t i = 1; i < thread->events.count; i++) {
		const struct event *event = &thread->events.items[i];
		uint32_t context = model->classes.items[thread->classes[i]].context;
		if (follower->draws.model && event->time_ns > event[-1].time_ns)
			cover_with_stacks(follower, i, context);
		else
			cover(follower, event[-1].time_ns, event->time_ns, context, 0);
	}
	turn_to(follower, thread->to_ns, 0);
}

// A context's outer one always has a lower number.
static void learn_contexts(struct follower *follower)
{
	const struct model *model = follower->model;
	follower->contexts = must_calloc(model->contexts.count, sizeof *follower->contexts);
	for (size_t number = 1; number < model->contexts.count; number++) {
		struct context context = model->contexts.items[number];
		struct context_facts *facts = &follower->contexts[number];
		*facts = follower->contexts[context.outer];
		if (model->objects.items[context.object].kind == OBJECT_LABEL)
			facts->region = context.object;
		for (size_t i = 0; i < follower->term_count; i++)
			if (context.object && follower->terms[i].target.family == context.object)
				facts->terms |= UINT64_C(1) << i;
	}
}

void activities_init(struct activities *activities, const struct model *model, const struct frames_term *terms,
		     size_t term_count)
{
	*activities = (struct activities){ 0 };
	vec_extend(&activities->postures, 1);
	vec_extend(&activities->items, 1);
	struct follower follower = {
		.activities = activities, .model = model, .terms = terms, .term_count = term_count
	};
	learn_contexts(&follower);
	for (size_t i = 0; i < term_count; i++) {
		if (terms[i].is_state)
			follower.state_terms[terms[i].state] |= UINT64_C(1) << i;
		if (terms[i].target.stacks && !follower.draws.model)
			draws_init(&follower.draws, model);
	}
	threads_each(thread, model)
		follow(&follower, thread);
	vec_sort(&activities->turns, compare_times);
	map_deinit(&follower.posture_numbers);
	map_deinit(&follower.activity_numbers);
	free(follower.contexts);
	draws_deinit(&follower.draws);
}

void activities_deinit(struct activities *activities)
{
	vec_deinit(&activities->postures);
	vec_deinit(&activities->items);
	vec_deinit(&activities->turns);
}
