// Where the time of a series's requests went: those around the median, and the slowest 1%.
#include "analysis/latency/subject.h"
#include "analysis/words.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

enum {
	TYPICAL,
	SLOWEST,
	GROUP_COUNT,
	MAX_FOLLOWED = 2000, // Requests of one group.
	MAX_HAND_OVERS = 8,
	MAX_SERIES = 20
};

static const char WAITING_FOR_CLIENT[] = "waiting for the client to send more";

struct timed {
	int64_t latency_ns;
	size_t index;
};

struct part_row {
	const char *name;
	bool is_code;
	double time_ns[GROUP_COUNT];
};

struct breakdown {
	const struct subject *subject;
	const struct series *series;
	struct profile profile;
	i64_vec *ends_ns; // By thread: when it ended each request of the series.
	struct map numbers;
	VEC(struct part_row) rows;
	int group;
	double weight;
	uint32_t socket; // Of the request being followed.
};

// `name` is a literal, or kept in the answer's texts.
static void charge(struct breakdown *breakdown, const char *name, bool is_code, double time_ns)
{
	if (time_ns <= 0)
		return;
	uint32_t number = map_number(&breakdown->numbers, (uintptr_t)name, is_code);
	if (number > breakdown->rows.count)
		vec_push(&breakdown->rows, (struct part_row){ .name = name, .is_code = is_code });
	breakdown->rows.items[number - 1].time_ns[breakdown->group] += time_ns * breakdown->weight;
}

static void follow(struct breakdown *breakdown, const struct thread *thread, int64_t from_ns, int64_t to_ns, int depth);

// While a request's thread waits for another to give it something, the request is with that other.
static void follow_block(struct breakdown *breakdown, const struct block *block, int64_t from_ns, int64_t to_ns,
			 int depth)
{
	const struct model *model = breakdown->subject->model;
	bool is_lock = block->call == CALL_LOCK || block->call == CALL_READ_LOCK;
	if (block->waker && !is_lock && depth < MAX_HAND_OVERS) {
		follow(breakdown, &model->threads.items[block->waker], from_ns, to_ns, depth + 1);
		return;
	}
	if (block->call == CALL_READ && block->object && block->object == breakdown->socket) {
		charge(breakdown, WAITING_FOR_CLIENT, false, (double)(to_ns - from_ns));
		return;
	}
	// Each connection has a name of its own, which would make a row of each.
	uint32_t object = model->objects.items[block->object].kind == OBJECT_SOCKET ? 0 : block->object;
	const char *label = wait_label(&breakdown->subject->answer->texts, model, block->call, object);
	if (block->stack && block->cause != CAUSE_THREAD)
		label = string_set_format(&breakdown->subject->answer->texts, "%s, in %s", label,
					  function_label(&breakdown->subject->answer->texts, model,
							 stack_owner(&model->code, block->stack)));
	charge(breakdown, label, false, (double)(to_ns - from_ns));
}

static void follow(struct breakdown *breakdown, const struct thread *thread, int64_t from_ns, int64_t to_ns, int depth)
{
	int64_t born_ns = CLAMP(thread->from_ns, from_ns, to_ns);
	int64_t ended_ns = CLAMP(thread->to_ns, born_ns, to_ns);
	charge(breakdown, "in other threads", false, (double)(born_ns - from_ns + to_ns - ended_ns));
	profile_add_running(&breakdown->profile, thread, born_ns, ended_ns);
	for (const struct span *span = thread_span_at(thread, born_ns);
	     span <= vec_last(&thread->spans) && span->from_ns < ended_ns; span++) {
		int64_t begin_ns = MAX(span->from_ns, born_ns);
		int64_t end_ns = MIN(span_end_ns(thread, span), ended_ns);
		if (span->state == STATE_RUNNABLE)
			charge(breakdown, "waking up or waiting for a core", false, (double)(end_ns - begin_ns));
		else if (span->state == STATE_WAITING && end_ns > begin_ns)
			follow_block(breakdown, &thread->blocks.items[span->block], begin_ns, end_ns, depth);
	}
}

// Until its thread had ended the request before it, it can only have been waiting.
static void follow_request(struct breakdown *breakdown, const struct exchange *request)
{
	const i64_vec *ends_ns = &breakdown->ends_ns[request->ended.thread];
	size_t before = breakdown->series->kind == SERIES_REGION ? 0 : count_until(ends_ns, request->ended_ns - 1);
	int64_t from_ns = before ? MAX(ends_ns->items[before - 1], request->taken_ns) : request->taken_ns;
	// A thread or a process that was started for the request is busy with it before it reads it.
	const struct thread *taker = &breakdown->subject->model->threads.items[request->taken.thread];
	bool is_new = taker->from_ns >= request->begun_ns && !before;
	int64_t queued_ns = is_new ? MIN(taker->from_ns, request->taken_ns) : request->taken_ns;
	breakdown->socket = request->socket;
	charge(breakdown, "queued in the socket", false, (double)(queued_ns - request->begun_ns));
	if (is_new)
		follow(breakdown, taker, queued_ns, request->taken_ns, 0);
	charge(breakdown, "queued behind other requests", false, (double)(from_ns - request->taken_ns));
	follow(breakdown, &breakdown->subject->model->threads.items[request->ended.thread], from_ns, request->ended_ns,
	       0);
}

static void follow_group(struct breakdown *breakdown, int group, const struct timed *timed, size_t count)
{
	const struct subject *subject = breakdown->subject;
	size_t followed = MIN(count, MAX_FOLLOWED);
	breakdown->group = group;
	breakdown->weight = 1 / (double)followed;
	for (size_t i = 0; i < followed; i++) {
		// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no series is empty.
		size_t request = timed[(2 * i + 1) * count / (2 * followed)].index;
		follow_request(breakdown, &subject->service->requests.items[request]);
	}
	profile_finish(&breakdown->profile);
	vec_each(stack, &breakdown->profile.stacks)
		charge(breakdown,
		       function_label(&subject->answer->texts, subject->model,
				      stack_owner(&subject->model->code, *stack)),
		       true, breakdown->profile.stack_ns[*stack]);
	profile_clear(&breakdown->profile);
}

static int compare_rows(const void *left, const void *right)
{
	const struct part_row *a = left;
	const struct part_row *b = right;
	double most_a = fmax(a->time_ns[SLOWEST], a->time_ns[TYPICAL]);
	double most_b = fmax(b->time_ns[SLOWEST], b->time_ns[TYPICAL]);
	return most_a != most_b ? COMPARE(most_b, most_a) : strcmp(a->name, b->name);
}

static void add_series(const struct subject *subject, const struct series *series, struct table *table)
{
	const struct model *model = subject->model;
	struct breakdown breakdown = { subject, series,
				       .ends_ns = must_calloc(model->threads.count, sizeof *breakdown.ends_ns) };
	profile_init(&breakdown.profile, model);
	VEC(struct timed) timed = { 0 };
	for (size_t i = series->first; i < series->end; i++) {
		const struct exchange *request = &subject->service->requests.items[i];
		vec_push(&timed, (struct timed){ request->ended_ns - request->begun_ns, i });
		vec_push(&breakdown.ends_ns[request->ended.thread], request->ended_ns);
	}
	vec_sort(&timed, compare_times);
	for (size_t i = 0; i < model->threads.count; i++)
		vec_sort(&breakdown.ends_ns[i], compare_times);
	const struct timed *median = timed.items + (timed.count - 1) / 2;
	size_t around = timed.count / 20;
	size_t slowest = MAX(timed.count / 100, 1);
	follow_group(&breakdown, TYPICAL, median - around, 2 * around + 1);
	follow_group(&breakdown, SLOWEST, timed.items + timed.count - slowest, slowest);

	vec_sort(&breakdown.rows, compare_rows);
	vec_each(row, &breakdown.rows)
		if (row->name == WAITING_FOR_CLIENT && 10 * row->time_ns[TYPICAL] > (double)median->latency_ns)
			answer_warn(subject->answer,
				    "the time of %s includes waiting for the client: it sends them slowly, or sends "
				    "messages that get no reply and count as the start of the next request; mark "
				    "requests with TAUT_SPAN_BEGIN and TAUT_SPAN_END to leave that out",
				    series_name(subject, series));
	vec_each(row, &breakdown.rows)
		TABLE_ROW(table, cell_text(series_name(subject, series)), cell_text(row->name),
			  cell_integer(row->is_code), cell_time(row->time_ns[TYPICAL]),
			  cell_time(row->time_ns[SLOWEST]), cell_time(row->time_ns[SLOWEST] - row->time_ns[TYPICAL]));
	for (size_t i = 0; i < model->threads.count; i++)
		vec_deinit(&breakdown.ends_ns[i]);
	free(breakdown.ends_ns);
	vec_deinit(&timed);
	vec_deinit(&breakdown.rows);
	map_deinit(&breakdown.numbers);
	profile_deinit(&breakdown.profile);
}

void add_parts(const struct subject *subject)
{
	static const struct column columns[] = {
		{ "series", "Of", UNIT_TEXT },           { "part", "Time spent", UNIT_TEXT },
		{ "is_running", NULL, UNIT_FLAG },       { "median_ns", "Median request", UNIT_NS },
		{ "slowest_ns", "Slowest 1%", UNIT_NS }, { "extra_ns", "Difference", UNIT_NS },
	};
	struct table *table =
		answer_add_table(subject->answer, subject_key(subject, "parts"), columns, COUNT_OF(columns));
	for (size_t i = 0; i < MIN(subject->order.count, MAX_SERIES); i++)
		add_series(subject, &subject->service->series.items[subject->order.items[i]], table);
}
