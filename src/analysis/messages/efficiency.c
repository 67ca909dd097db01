#include "analysis/messages/efficiency.h"

#include "analysis/messages/waits.h"
#include "base/duration.h"
#include "base/memory.h"

#include <math.h>

static void choose_threads(struct rank_time *ranks, const struct model *model)
{
	const struct messages *messages = &model->messages;
	double *inside_ns = must_calloc(model->threads.count, sizeof *inside_ns);
	for (size_t i = 1; i < messages->ranks.count; i++) {
		ranks[i].thread = messages->ranks.items[i].thread;
		ranks[i].from_ns = model->threads.items[ranks[i].thread].from_ns;
		ranks[i].to_ns = model->threads.items[ranks[i].thread].to_ns;
	}
	vec_each(call, &messages->calls) {
		if (!call->event || !call->rank)
			continue;
		struct rank_time *rank = &ranks[call->rank];
		rank->from_ns = call->is_init ? call->to_ns : rank->from_ns;
		rank->to_ns = call->is_finalize ? call->from_ns : rank->to_ns;
		inside_ns[call->thread] += call_is_set_up(call) ? 0 : (double)(call->to_ns - call->from_ns);
		rank->thread = inside_ns[call->thread] > inside_ns[rank->thread] ? call->thread : rank->thread;
	}
	free(inside_ns);
}

static void measure_ranks(struct rank_time *ranks, const struct model *model)
{
	const struct messages *messages = &model->messages;
	for (struct rank_time *rank = ranks + 1; rank < ranks + messages->ranks.count; rank++) {
		const struct thread *thread = &model->threads.items[rank->thread];
		rank->useful_ns = (double)MAX(rank->to_ns - rank->from_ns, 0);
		vec_each(span, &thread->spans)
			if (span->state == STATE_RUNNABLE)
				rank->runnable_ns += (double)MAX(MIN(span_end_ns(thread, span), rank->to_ns) -
									 MAX(span->from_ns, rank->from_ns),
								 0);
	}
	vec_each(call, &messages->calls) {
		struct rank_time *rank = &ranks[call->rank];
		if (!call->event || !call->rank || call->is_init ||
		    (call->thread != rank->thread && !call->is_finalize))
			continue;
		double wait_ns = is_rank_wait(call) ? (double)(call->ready_ns - call->from_ns) : 0;
		double inside_ns = call->is_finalize ? 0 : (double)(call->to_ns - call->from_ns);
		rank->waits_ns[call->state] += wait_ns;
		rank->transfer_ns += fmax(inside_ns - wait_ns, 0);
		rank->useful_ns = fmax(rank->useful_ns - inside_ns, 0);
	}
}

static void add_job(struct efficiency *efficiency, const struct rank_time *first, const struct rank_time *end)
{
	struct rank_time *sums = &efficiency->sums;
	int64_t from_ns = MAX_TIME_NS;
	int64_t to_ns = 0;
	double useful_ns = 0;
	double most_ns = 0;
	size_t count = 0;
	for (const struct rank_time *rank = first; rank < end; rank++) {
		if (!rank->thread)
			continue;
		count++;
		from_ns = MIN(from_ns, rank->from_ns);
		to_ns = MAX(to_ns, rank->to_ns);
		useful_ns += rank->useful_ns;
		most_ns = fmax(most_ns, rank->useful_ns);
		sums->transfer_ns += rank->transfer_ns;
		sums->runnable_ns += rank->runnable_ns;
		for (size_t state = 0; state < WAIT_STATE_COUNT; state++)
			sums->waits_ns[state] += rank->waits_ns[state];
	}
	double length_ns = (double)MAX(to_ns - from_ns, 0);
	sums->useful_ns += useful_ns;
	efficiency->rank_count += count;
	efficiency->length_ns += length_ns;
	efficiency->whole_ns += length_ns * (double)count;
	efficiency->mean_useful_ns += useful_ns / (double)MAX(count, 1);
	efficiency->most_useful_ns += most_ns;
}

void efficiency_init(struct efficiency *efficiency, const struct model *model)
{
	const struct messages *messages = &model->messages;
	*efficiency = (struct efficiency){ .ranks = must_calloc(messages->ranks.count, sizeof *efficiency->ranks) };
	choose_threads(efficiency->ranks, model);
	measure_ranks(efficiency->ranks, model);
	for (size_t first = 1, end = 2; first < messages->ranks.count; end++) {
		if (end < messages->ranks.count && messages->ranks.items[end].job == messages->ranks.items[first].job)
			continue;
		add_job(efficiency, &efficiency->ranks[first], &efficiency->ranks[end]);
		first = end;
	}
}

void efficiency_deinit(struct efficiency *efficiency)
{
	free(efficiency->ranks);
}
