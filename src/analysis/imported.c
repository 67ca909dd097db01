#include "analysis/imported.h"

#include "analysis/budget.h"
#include "analysis/causal/causal.h"
#include "analysis/costs.h"
#include "analysis/needs.h"
#include "analysis/opportunities.h"
#include "analysis/warnings.h"
#include "analysis/words.h"

#include "base/memory.h"
#include "model/sweep.h"

#include <math.h>
#include <string.h>

bool imported_counts_samples(const struct model *model)
{
	return model->origin.format && !model->origin.is_exact && model->origin.weight > 0;
}

void imported_add_sample_counts(struct profile *profile, const struct thread *thread)
{
	vec_each(sample, &thread->samples)
		profile_add_stack(profile, sample->stack, 1);
}

static bool has_slices(const struct model *model)
{
	return model->origin.is_exact && origin_has(&model->origin, CONTENT_TIMELINE);
}

// A slice lasts whether its thread runs or waits.
static void add_durations(struct profile *profile, const struct thread *thread)
{
	for (struct slice_walk walk = slice_walk_over(&thread->slices, thread->from_ns, thread->to_ns);
	     slice_walk_next(&walk);) {
		if (walk.slice)
			profile_add_stack(profile, walk.slice->stack, (double)(walk.to_ns - walk.from_ns));
	}
}

enum sum {
	SUM_SELF,
	SUM_TOTAL,
	SUM_SELF_NS,
	SUM_TOTAL_NS,
	SUM_CRITICAL_NS,
	SUM_SLICES,
	SUM_SUMMARIES, // Slices on threads that do nothing but mark the time.
	SUM_COUNT
};

struct function_row {
	double sums[SUM_COUNT];
	double rank[2];
	uint32_t function;
};

static int compare_rows(const void *left, const void *right)
{
	const struct function_row *a = left;
	const struct function_row *b = right;
	if (a->rank[0] != b->rank[0])
		return COMPARE(b->rank[0], a->rank[0]);
	return a->rank[1] != b->rank[1] ? COMPARE(b->rank[1], a->rank[1]) : COMPARE(a->function, b->function);
}

// By function, one array after another.
static double *sums_create(const struct model *model, const struct profile *times, const struct profile *critical)
{
	size_t count = model->code.functions.count;
	double *sums = must_calloc(SUM_COUNT * count, sizeof *sums);
	profile_sum_functions(times, sums + SUM_SELF_NS * count, sums + SUM_TOTAL_NS * count);
	if (critical)
		profile_sum_functions(critical, NULL, sums + SUM_CRITICAL_NS * count);
	struct profile counts;
	profile_init(&counts, model);
	threads_each(thread, model) {
		imported_add_sample_counts(&counts, thread);
		bool is_marker = thread->is_cut_off && !thread->state_ns[STATE_RUNNING];
		for (size_t i = 0; has_slices(model) && i < thread->slices.count; i++) {
			uint32_t function = stack_frame(&model->code, thread->slices.items[i].stack)->function;
			sums[SUM_SLICES * count + function]++;
			sums[SUM_SUMMARIES * count + function] += is_marker;
		}
	}
	profile_sum_functions(model->origin.is_exact ? times : &counts, sums, sums + SUM_TOTAL * count);
	profile_deinit(&counts);
	return sums;
}

static struct cell weight_cell(double weight)
{
	return weight == floor(weight) && fabs(weight) < 0x1p62 ? cell_integer((int64_t)weight) : cell_real(weight);
}

static void set_top(const struct table *functions, struct answer *answer)
{
	static const char *const keys[] = { "name", "self", "total", "self_ns", "total_ns" };
	for (size_t i = 0; functions->row_count && i < COUNT_OF(keys); i++)
		answer_set(answer, string_set_format(&answer->texts, "source.top.%s", keys[i]),
			   !i                     ? UNIT_TEXT
			   : strchr(keys[i], '_') ? UNIT_NS
						  : UNIT_ANY,
			   table_get(functions, 0, keys[i]));
}

// Slices come in the order of their whole duration, and samples in that of their own weight.
static void add_functions(const struct model *model, const struct profile *times, const struct profile *critical,
			  struct answer *answer)
{
	const struct origin *origin = &model->origin;
	const struct code *code = &model->code;
	bool has_weights = !has_slices(model), has_time = origin_has(origin, CONTENT_TIME);
	enum unit unit = origin->ns_per_unit == 1 ? UNIT_COUNT : UNIT_NUMBER;
	const struct column columns[] = {
		{ "name", "Function", UNIT_TEXT },
		{ "module", "Module", UNIT_TEXT },
		{ "count", "Slices", UNIT_COUNT },
		{ "self", origin->unit ? "Self" : NULL, unit },
		{ "total", origin->unit ? "Total" : NULL, unit },
		{ "self_ns", origin->unit ? "Self time" : "Self", UNIT_NS },
		{ "total_ns", origin->unit ? "Total time" : "Total", UNIT_NS },
		{ "critical_ns", "On critical path", UNIT_NS },
		{ "is_summary", NULL, UNIT_FLAG },
	};
	double *sums = sums_create(model, times, critical);
	VEC(struct function_row) rows = { 0 };
	for (uint32_t i = 0; i < code->functions.count; i++) {
		struct function_row row = { .function = i };
		for (int sum = 0; sum < SUM_COUNT; sum++)
			row.sums[sum] = sums[sum * code->functions.count + i];
		row.rank[0] = row.sums[has_weights ? SUM_SELF : SUM_TOTAL];
		row.rank[1] = row.sums[has_weights ? SUM_TOTAL : SUM_SELF];
		if (row.sums[SUM_TOTAL] + row.sums[SUM_SLICES] + row.sums[SUM_CRITICAL_NS] > 0)
			vec_push(&rows, row);
	}
	vec_sort(&rows, compare_rows);
	struct table *table = answer_add_table(answer, "functions", columns, COUNT_OF(columns));
	vec_each(row, &rows) {
		const struct function *function = &code->functions.items[row->function];
		const char *module = code->modules.items[function->module].name;
		struct cell none = cell_absent();
		TABLE_ROW(table, cell_text(function->name),
			  cell_text(*module && strcmp(module, "program") != 0 ? module : NULL),
			  has_weights ? none : cell_integer((int64_t)row->sums[SUM_SLICES]),
			  has_weights ? weight_cell(row->sums[SUM_SELF] / origin->ns_per_unit) : none,
			  has_weights ? weight_cell(row->sums[SUM_TOTAL] / origin->ns_per_unit) : none,
			  has_time ? cell_time(row->sums[SUM_SELF_NS]) : none,
			  has_time ? cell_time(row->sums[SUM_TOTAL_NS]) : none,
			  critical ? cell_time(row->sums[SUM_CRITICAL_NS]) : none,
			  row->sums[SUM_SUMMARIES] > 0 ? cell_integer(true) : none);
	}
	set_top(table, answer);
	vec_deinit(&rows);
	free(sums);
}

struct busy_thread {
	double busy_ns;
	const struct thread *thread;
};

static int compare_busy(const void *left, const void *right)
{
	const struct busy_thread *a = left;
	const struct busy_thread *b = right;
	return a->busy_ns != b->busy_ns ? COMPARE(b->busy_ns, a->busy_ns) : COMPARE(a->thread, b->thread);
}

// Fills `times` on the way.
static void add_threads(const struct model *model, struct profile *times, struct answer *answer)
{
	static const struct column columns[] = {
		{ "pid", "Process", UNIT_ID },          { "tid", "Thread", UNIT_ID },   { "name", "Name", UNIT_TEXT },
		{ "lifetime_ns", "Lifetime", UNIT_NS }, { "busy_ns", "Busy", UNIT_NS },
	};
	VEC(struct busy_thread) sorted = { 0 };
	double busy_ns = 0;
	threads_each(thread, model) {
		if (model->origin.is_exact)
			add_durations(times, thread);
		else
			profile_add_running(times, thread, thread->from_ns, thread->to_ns);
		vec_push(&sorted, (struct busy_thread){ (double)thread->state_ns[STATE_RUNNING], thread });
		busy_ns += vec_last(&sorted)->busy_ns;
	}
	profile_finish(times);
	vec_sort(&sorted, compare_busy);
	if (origin_has(&model->origin, CONTENT_TIMELINE)) {
		answer_set(answer, "wall_ns", UNIT_NS, cell_integer(model->to_ns - model->from_ns));
		answer_set(answer, "busy_ns", UNIT_NS, cell_time(busy_ns));
	}
	if (origin_has(&model->origin, CONTENT_CORES)) {
		answer_set(answer, "cores", UNIT_NUMBER, cell_integer((int64_t)model->cores));
		budget_answer(model, answer);
	} else if (origin_has(&model->origin, CONTENT_TIMELINE)) {
		struct table *table = answer_add_table(answer, "threads", columns, COUNT_OF(columns));
		vec_each(each, &sorted)
			TABLE_ROW(table, cell_integer(each->thread->pid), cell_integer(each->thread->tid),
				  cell_text(each->thread->name),
				  cell_integer(each->thread->to_ns - each->thread->from_ns), cell_time(each->busy_ns));
	}
	vec_deinit(&sorted);
}

struct span_row {
	int64_t total_ns, longest_ns, count;
	uint32_t label;
};

static int compare_spans(const void *a, const void *b)
{
	return compare_times(b, a);
}

static void add_async_spans(const struct model *model, struct answer *answer)
{
	static const struct column columns[] = { { "name", "Async span", UNIT_TEXT },
						 { "count", "Count", UNIT_COUNT },
						 { "total_ns", "Total", UNIT_NS },
						 { "longest_ns", "Longest", UNIT_NS } };
	struct map begun = { 0 }, numbers = { 0 };
	VEC(struct span_row) rows = { 0 };
	struct sweep sweep;
	for (sweep_init(&sweep, model); sweep_next(&sweep);) {
		const struct event *event = sweep.event;
		if (event->kind != EVENT_SPAN_BEGIN && event->kind != EVENT_SPAN_END)
			continue;
		uint64_t id = sweep.thread->details.items[event->value].id;
		int64_t from_ns = (int64_t)map_get(&begun, event->object, id) - 1;
		map_set(&begun, event->object, id, event->kind == EVENT_SPAN_BEGIN ? (uint64_t)event->time_ns + 1 : 0);
		if (event->kind == EVENT_SPAN_BEGIN || from_ns < 0)
			continue;
		size_t number = map_number(&numbers, event->object, 0);
		vec_extend(&rows, number);
		struct span_row *row = &rows.items[number - 1];
		int64_t length_ns = event->time_ns - from_ns;
		*row = (struct span_row){ MIN(row->total_ns + length_ns, INT64_MAX / 2),
					  MAX(row->longest_ns, length_ns), row->count + 1, event->object };
	}
	sweep_deinit(&sweep);
	vec_sort(&rows, compare_spans);
	struct table *table = rows.count ? answer_add_table(answer, "async", columns, COUNT_OF(columns)) : NULL;
	vec_each(row, &rows)
		TABLE_ROW(table, cell_text(model->objects.items[row->label].name), cell_integer(row->count),
			  cell_integer(row->total_ns), cell_integer(row->longest_ns));
	vec_deinit(&rows);
	map_deinit(&begun);
	map_deinit(&numbers);
}

static void add_source(const struct model *model, struct answer *answer)
{
	const struct origin *origin = &model->origin;
	answer_set(answer, "source.format", UNIT_TEXT, cell_text(origin->format));
	if (origin_has(origin, CONTENT_TIMELINE))
		answer_set(answer, "source.threads", UNIT_COUNT, cell_integer((int64_t)origin->threads));
	if (has_slices(model))
		answer_set(answer, "source.slices", UNIT_COUNT, cell_integer((int64_t)origin->slices));
	if (has_slices(model) || origin->flows)
		answer_set(answer, "source.flows", UNIT_COUNT, cell_integer((int64_t)origin->flows));
	if (!has_slices(model) && (origin->is_exact || origin->weight > 0)) {
		answer_set(answer, "source.weight", UNIT_ANY, weight_cell(origin->weight));
		answer_set(answer, "source.unit", UNIT_TEXT, cell_text(origin->unit ? origin->unit : "nanoseconds"));
	}
	struct table *lacks =
		answer_add_table(answer, "source.lacks", &(struct column){ "", "The file lacks", UNIT_TEXT }, 1);
	for (unsigned content = 1; content < CONTENT_EVERYTHING; content *= 2)
		if (!origin_has(origin, content))
			TABLE_ROW(lacks, cell_text(needs_content_name(content)));
}

static const char *verdict_without_replay(const struct model *model, struct answer *answer)
{
	const struct table *functions = answer_table(answer, "functions");
	const char *key = has_slices(model) ? "self_ns" : "self";
	double whole = 0, most = 0;
	const char *name = NULL;
	for (size_t row = 0; row < functions->row_count; row++) {
		struct cell cell = table_get(functions, row, key);
		double own = cell.type == CELL_REAL ? cell.real : (double)cell.integer;
		own = table_get(functions, row, "is_summary").type == CELL_ABSENT ? own : 0;
		whole += own;
		name = own > most ? table_get(functions, row, "name").text : name;
		most = fmax(most, own);
	}
	if (!name)
		return "The file gives no time to any function.";
	return string_set_format(&answer->texts, "Heaviest by itself: %.200s, with %.0f%% of the %s.", name,
				 100 * most / whole, has_slices(model) ? "time in slices" : "weight");
}

static void add_predictions(const struct replay *replay, const struct costs *costs, struct answer *answer)
{
	struct limit limit = replay_limit(replay, &(struct change){ 0 });
	warn_of_replay(answer, replay);
	answer_set(answer, "baseline_ns", UNIT_NS, cell_integer(llround(replay->baselines_ns[RULES_LIKELY])));
	answer_set(answer, "verdict", UNIT_TEXT, cell_text(limit_verdict(&answer->texts, replay->plan.model, &limit)));
	answer_set(answer, "limit_kind", UNIT_TEXT, cell_text(limit_kind_name(limit.kind)));
	opportunities_answer(replay, costs, false, answer);
}

void imported_report_answer(const struct replay *replay, struct answer *answer)
{
	const struct model *model = replay->plan.model;
	struct error *refusal = needs_check(model, "whatif");
	struct costs costs = { 0 };
	warn_of_model(answer, model);
	if (!refusal) {
		costs_init(&costs, model);
		add_predictions(replay, &costs, answer);
	}
	causal_answer(replay, answer);
	struct profile times;
	profile_init(&times, model);
	add_threads(model, &times, answer);
	add_source(model, answer);
	add_functions(model, &times, refusal ? NULL : &costs.critical, answer);
	add_async_spans(model, answer);
	// CSV shows the first table.
	for (size_t i = answer->tables.count; refusal && !model->experiments.all.count && --i;) {
		struct table *later = answer->tables.items[i];
		if (strcmp(later->name, "functions") == 0) {
			answer->tables.items[i] = answer->tables.items[0];
			answer->tables.items[0] = later;
		}
	}
	if (refusal)
		answer_set(answer, "verdict", UNIT_TEXT, cell_text(verdict_without_replay(model, answer)));
	if (refusal && !model->experiments.all.count)
		answer_set(answer, "cannot_tell", UNIT_TEXT,
			   cell_text(string_set_format(
				   &answer->texts,
				   "The file has no dependencies between threads, so taut cannot tell what "
				   "holds the run back or what a fix would gain. For that, %s.",
				   needs_remedy_for_dependencies(model))));
	profile_deinit(&times);
	costs_deinit(&costs);
	error_destroy(refusal);
}
