#include "analysis/latency/subject.h"

#include "base/memory.h"

enum {
	MIN_SERVED = 20
};
// A program that spends less of its CPU time than this on requests has some other job, unless it is mostly idle.
#define SERVING_SHARE 0.2

struct ranked {
	double total_ns;
	uint32_t kind, index;
};

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left;
	const struct ranked *b = right;
	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) : COMPARE(a->index, b->index);
}

void subject_init(struct subject *subject, const struct replay *replay, struct answer *answer, const char *prefix)
{
	const struct service *service = &replay->plan.service;
	*subject = (struct subject){ replay, replay->plan.model, service, answer, prefix, { 0 } };
	VEC(struct ranked) ranking = { 0 };
	vec_each(series, &service->series) {
		// Rare ones, such as a region around the start-up or a port for control, go last.
		struct ranked ranked = { .kind = series->end - series->first < MIN_SERVED ? UINT32_MAX : series->kind,
					 .index = (uint32_t)ranking.count };
		for (size_t i = series->first; i < series->end; i++)
			ranked.total_ns +=
				(double)(service->requests.items[i].ended_ns - service->requests.items[i].begun_ns);
		vec_push(&ranking, ranked);
	}
	vec_sort(&ranking, compare_ranked);
	vec_each(ranked, &ranking)
		vec_push(&subject->order, ranked->index);
	vec_deinit(&ranking);
}

void subject_deinit(struct subject *subject)
{
	vec_deinit(&subject->order);
}

const struct series *subject_main_series(const struct subject *subject)
{
	return subject->order.count ? &subject->service->series.items[subject->order.items[0]] : NULL;
}

const char *subject_key(const struct subject *subject, const char *name)
{
	return string_set_format(&subject->answer->texts, "%s%s", subject->prefix, name);
}

const char *series_name(const struct subject *subject, const struct series *series)
{
	const char *name = subject->model->objects.items[series->object].name;
	if (series->kind == SERIES_SOCKET)
		return series->object ? string_set_format(&subject->answer->texts, "requests on %s", name) : "requests";
	return string_set_format(&subject->answer->texts, "%s:%s", series->kind == SERIES_SPAN ? "span" : "region",
				 name);
}

// Time on a core while some request of the series was in hand, in the threads that took and ended it.
static double serving_ns(const struct subject *subject, const struct series *series)
{
	const struct thread *threads = subject->model->threads.items;
	int64_t *counted_until_ns = must_calloc(subject->model->threads.count, sizeof *counted_until_ns);
	double sum_ns = 0;
	for (size_t i = series->first; i < series->end; i++) {
		const struct exchange *request = &subject->service->requests.items[i];
		const struct thread *thread = &threads[request->ended.thread];
		int64_t from_ns = MAX(MAX(request->taken_ns, thread->from_ns), counted_until_ns[request->ended.thread]);
		if (request->ended_ns <= from_ns)
			continue;
		sum_ns += (double)(thread_ran_ns(thread, request->ended_ns) - thread_ran_ns(thread, from_ns));
		counted_until_ns[request->ended.thread] = request->ended_ns;
	}
	free(counted_until_ns);
	return sum_ns;
}

// How long the thread waited for input from the outside while it had no region open.
static int64_t idle_ns(const struct model *model, const struct thread *thread)
{
	int64_t sum_ns = 0;
	vec_each(block, &thread->blocks) {
		bool is_input = block->call == CALL_POLL || block->call == CALL_ACCEPT ||
				(block->call == CALL_READ && object_is_stream(&model->objects.items[block->object]));
		size_t segment = MIN(count_until(&thread->events, block->from_ns), thread->events.count - 1);
		if (is_input && block->cause == CAUSE_OUTSIDE &&
		    !model->classes.items[thread->classes[segment]].context)
			sum_ns += block->woken_ns - block->from_ns;
	}
	return sum_ns;
}

bool subject_is_server(const struct subject *subject)
{
	const struct model *model = subject->model;
	const struct series *series = subject_main_series(subject);
	if (!series || series->end - series->first < MIN_SERVED)
		return false;
	int64_t ran_ns = 0;
	int64_t most_ran_ns = 0;
	int64_t most_idle_ns = 0;
	threads_each(thread, model) {
		ran_ns += thread->state_ns[STATE_RUNNING];
		most_ran_ns = MAX(most_ran_ns, thread->state_ns[STATE_RUNNING]);
		most_idle_ns = MAX(most_idle_ns, idle_ns(model, thread));
	}
	int64_t half_ns = (model->to_ns - model->from_ns) / 2;
	if (!subject->service->requests.items[series->first].arrival)
		return most_ran_ns < half_ns && most_idle_ns >= half_ns;
	if (most_ran_ns < half_ns || serving_ns(subject, series) >= SERVING_SHARE * (double)ran_ns)
		return true;
	// An event loop's workers neither read nor reply.
	return series_interleaved_share(&subject->replay->plan, series) > INTERLEAVED_LIMIT;
}

static const char *origin_text(const struct subject *subject, const struct series *series, const size_t *counts)
{
	static const char *const reasons[BASIS_COUNT] = {
		[BASIS_SCHEDULE] = "the fixed rate at which the others came",
		[BASIS_REPLY] = "how long the client usually takes after a reply",
		[BASIS_CHANCE] = "the others, which came at irregular times",
		[BASIS_ASSUMED] = "the previous reply on its connection",
	};
	if (series->kind != SERIES_SOCKET)
		return series->kind == SERIES_SPAN ? "Latency runs from TAUT_SPAN_BEGIN to TAUT_SPAN_END."
						   : "Latency runs from TAUT_BEGIN to TAUT_END.";
	if (!subject->service->requests.items[series->first].arrival)
		return "Latency runs from the recorded client's write to the write of the reply.";
	int usual = BASIS_SCHEDULE;
	for (int basis = usual; basis < BASIS_COUNT; basis++)
		usual = counts[basis] > counts[usual] ? basis : usual;
	const char *text =
		"Latency runs from when an idle server would have woken for a request to the write of its reply, "
		"without the network and the client.";
	double queued = 1 - (double)counts[BASIS_SEEN] / (double)(series->end - series->first);
	if (queued < 0.005)
		return text;
	return string_set_format(&subject->answer->texts,
				 "%s For the %.0f%% that came while it was busy, that time is inferred from %s.", text,
				 100 * queued, reasons[usual]);
}

void subject_explain(const struct subject *subject)
{
	const struct series *series = subject_main_series(subject);
	if (!series)
		return;
	size_t count = series->end - series->first;
	size_t counts[BASIS_COUNT] = { 0 };
	for (size_t i = series->first; i < series->end; i++)
		if (subject->service->requests.items[i].arrival)
			counts[subject->service->arrivals.items[subject->service->requests.items[i].arrival].basis]++;
	answer_set(subject->answer, subject_key(subject, "measured_from"), UNIT_TEXT,
		   cell_text(origin_text(subject, series, counts)));
	if (series->kind == SERIES_SOCKET && 100 * subject->service->heartbeats >= count)
		answer_warn(
			subject->answer,
			"after %zu replies a timer sent more, which is taken for a heartbeat and left out; if it is "
			"the rest "
			"of the reply, those requests took longer: mark them with TAUT_SPAN_BEGIN and TAUT_SPAN_END",
			subject->service->heartbeats);
	if (2 * counts[BASIS_ASSUMED] > count)
		answer_warn(
			subject->answer,
			"the server hardly ever waited for a request, so nothing shows when they arrived; latencies "
			"assume that clients wait for each reply, and are far higher if they do not; record it under "
			"less load");
	if (series_interleaved_share(&subject->replay->plan, series) > INTERLEAVED_LIMIT)
		answer_warn(
			subject->answer,
			"an event loop takes other turns while requests are in hand, and the replay keeps their order; "
			"a change may gain more than predicted");
}
