#include "analysis/pictures/activity.h"

#include "analysis/words.h"
#include "base/memory.h"
#include "model/draws.h"

#include <math.h>
#include <string.h>

enum {
	STATE_MEASURES = MEASURE_UNEXPLAINED + 1,
	// With more spans than this in one stretch, looking at a few moments keeps the cost from growing with the run.
	MAX_EXACT_SPANS = 256,
	SPOT_CHECKS = 32,
};

static const char *const measure_names[MEASURE_COUNT] = { "running",     "runnable", "lock",     "thread", "outside",
							  "unexplained", "critical", "function", "waits" };

const char *measure_name(enum measure measure)
{
	return measure_names[measure];
}

struct error *measure_parse(const char *text, enum measure *measure)
{
	for (*measure = 0; *measure < MEASURE_COUNT; ++*measure)
		if (!strcmp(text, measure_names[*measure]))
			return NULL;
	return error_as_usage(error_with_remedy(
		error_create("'%s' is no measure", text),
		"choose running, runnable, lock, thread, outside, unexplained, critical, function or waits"));
}

static enum measure block_measure(const struct block *block)
{
	if (block->cause == CAUSE_UNEXPLAINED)
		return MEASURE_UNEXPLAINED;
	if (block->call == CALL_LOCK || block->call == CALL_READ_LOCK)
		return MEASURE_LOCK;
	return block->cause == CAUSE_THREAD ? MEASURE_THREAD : MEASURE_OUTSIDE;
}

struct survey {
	const struct model *model;
	const struct scope *scope;
	size_t bin_count;
	double (*bins)[MEASURE_COUNT]; // Nanoseconds, or a count of waits.
	bool is_estimate;
	// Only when the function's time is wanted.
	struct profile profile;
	double *class_shares;
};

// The share of each class of work that is in the function.
static double *class_shares_create(const struct model *model, const bool *stacks)
{
	double *shares = must_calloc(model->classes.count, sizeof *shares);
	vec_each(class, &model->classes) {
		double share = 0;
		for (uint32_t i = class->first_vote; i < class->first_vote + class->vote_count; i++)
			share += stacks[model->votes.items[i].stack] ? model->votes.items[i].share : 0;
		shares[class - model->classes.items] =
			share * class->sampled_share + (stacks[class->rest_stack] ? 1 - class->sampled_share : 0);
	}
	return shares;
}

static void survey_init(struct survey *survey, const struct model *model, const struct scope *scope, size_t bin_count,
			bool with_function)
{
	*survey = (struct survey){ .model = model, .scope = scope };
	survey->bin_count = (size_t)CLAMP((int64_t)bin_count, 1, scope->to_ns - scope->from_ns);
	survey->bins = must_calloc(survey->bin_count, sizeof *survey->bins);
	if (with_function && scope->stacks) {
		profile_init(&survey->profile, model);
		survey->class_shares = class_shares_create(model, scope->stacks);
	}
}

static void survey_deinit(struct survey *survey)
{
	profile_deinit(&survey->profile);
	free(survey->class_shares);
	free(survey->bins);
}

static struct scope bin_scope(const struct survey *survey, size_t bin)
{
	return (struct scope){ .from_ns = scope_cut_ns(survey->scope, bin, survey->bin_count),
			       .to_ns = scope_cut_ns(survey->scope, bin + 1, survey->bin_count) };
}

// The bin that holds the time, or the one before it.
static size_t bin_near(const struct survey *survey, int64_t time_ns)
{
	const struct scope *scope = survey->scope;
	return (size_t)((__int128)MAX(time_ns - scope->from_ns, 0) * survey->bin_count /
			(scope->to_ns - scope->from_ns));
}

enum measure span_measure(const struct thread *thread, const struct span *span)
{
	if (span->state == STATE_WAITING)
		return block_measure(&thread->blocks.items[span->block]);
	return span->state == STATE_RUNNING ? MEASURE_RUNNING : MEASURE_RUNNABLE;
}

static void add_spot_checks(const struct thread *thread, const struct scope *part, double *sums)
{
	double seen[STATE_MEASURES] = { 0 };
	for (size_t i = 0; i < SPOT_CHECKS; i++) {
		// Uneven steps, so that the checks cannot keep time with a regular program.
		double share = fmod(((double)i + 0.5) * GOLDEN_STEP, 1);
		int64_t time_ns = part->from_ns + (int64_t)(share * (double)(part->to_ns - part->from_ns));
		seen[span_measure(thread, thread_span_at(thread, time_ns))]++;
	}
	// A thread that was always seen running was still off its core at times: take the nearest such moment.
	const struct span *span = thread_span_at(thread, part->from_ns);
	if (seen[MEASURE_RUNNING] == SPOT_CHECKS) {
		while (span->state == STATE_RUNNING && span != vec_last(&thread->spans))
			span++;
		seen[span_measure(thread, span)]++;
		seen[MEASURE_RUNNING] = SPOT_CHECKS - 1;
	}
	int64_t ran_ns = thread_ran_ns(thread, part->to_ns) - thread_ran_ns(thread, part->from_ns);
	sums[MEASURE_RUNNING] += (double)ran_ns;
	for (size_t i = MEASURE_RUNNABLE; i < STATE_MEASURES; i++)
		sums[i] += (double)(part->to_ns - part->from_ns - ran_ns) * seen[i] /
			   (SPOT_CHECKS - seen[MEASURE_RUNNING]);
}

static double function_ns(struct survey *survey, const struct thread *thread, const struct scope *part)
{
	struct profile *profile = &survey->profile;
	double sum_ns = 0;
	profile_clear(profile);
	profile_add_running(profile, thread, part->from_ns, part->to_ns);
	vec_each(stack, &profile->stacks)
		sum_ns += survey->scope->stacks[*stack] ? profile->stack_ns[*stack] : 0;
	vec_each(class, &profile->classes)
		sum_ns += profile->class_ns[*class] * survey->class_shares[*class];
	return sum_ns;
}

static void add_thread(struct survey *survey, const struct thread *thread)
{
	size_t waits_before = count_until(&thread->blocks, survey->scope->from_ns - 1);
	for (size_t bin = bin_near(survey, thread->from_ns); bin < survey->bin_count; bin++) {
		struct scope part = bin_scope(survey, bin);
		if (part.from_ns >= thread->to_ns)
			break;
		part.from_ns = MAX(part.from_ns, thread->from_ns);
		part.to_ns = MIN(part.to_ns, thread->to_ns);
		if (part.from_ns >= part.to_ns)
			continue;
		double *sums = survey->bins[bin];
		const struct span *first = thread_span_at(thread, part.from_ns);
		const struct span *last = thread_span_at(thread, part.to_ns - 1);
		if (last - first > MAX_EXACT_SPANS) {
			add_spot_checks(thread, &part, sums);
			survey->is_estimate = true;
		} else {
			for (const struct span *span = first; span <= last; span++)
				sums[span_measure(thread, span)] +=
					(double)scope_overlap_ns(&part, span->from_ns, span_end_ns(thread, span));
		}
		size_t waits = count_until(&thread->blocks, part.to_ns - 1);
		sums[MEASURE_WAITS] += (double)(waits - waits_before);
		waits_before = waits;
		if (survey->class_shares)
			sums[MEASURE_FUNCTION] += function_ns(survey, thread, &part);
	}
}

// The mean number of threads; for waits, their number a second.
static double bin_value(const struct survey *survey, size_t bin, enum measure measure, double sum)
{
	struct scope part = bin_scope(survey, bin);
	return sum * (measure == MEASURE_WAITS ? 1e9 : 1) / (double)(part.to_ns - part.from_ns);
}

// More digits than a screen can show would only make the answer longer.
static struct cell cell_rounded(double value)
{
	return cell_real(round(value * 1000) / 1000);
}

static void describe(const struct survey *survey, struct answer *answer)
{
	answer_set(answer, "from_ns", UNIT_NS, cell_integer(survey->scope->from_ns));
	answer_set(answer, "to_ns", UNIT_NS, cell_integer(survey->scope->to_ns));
	answer_set(answer, "is_estimate", UNIT_FLAG, cell_integer(survey->is_estimate));
}

void parallelism_answer(const struct model *model, const struct scope *scope, size_t bin_count, struct answer *answer)
{
	struct survey survey;
	survey_init(&survey, model, scope, bin_count, true);
	threads_each(thread, model) {
		if (scope_has_thread(scope, model, thread))
			add_thread(&survey, thread);
	}
	describe(&survey, answer);
	struct column columns[STATE_MEASURES + 1];
	size_t column_count = STATE_MEASURES + (scope->stacks != NULL);
	for (size_t i = 0; i < column_count; i++) {
		const char *name = measure_names[i < STATE_MEASURES ? i : MEASURE_FUNCTION];
		columns[i] = (struct column){ name, name, UNIT_NUMBER };
	}
	struct table *table = answer_add_table(answer, "bins", columns, column_count);
	for (size_t bin = 0; bin < survey.bin_count; bin++) {
		struct cell cells[COUNT_OF(columns)];
		for (size_t i = 0; i < column_count; i++) {
			enum measure measure = i < STATE_MEASURES ? (enum measure)i : MEASURE_FUNCTION;
			cells[i] = cell_rounded(bin_value(&survey, bin, measure, survey.bins[bin][measure]));
		}
		table_add_row(table, cells);
	}
	survey_deinit(&survey);
}

// Time on the critical path by row and then bin. `rows` gives each thread's row, plus one.
static double *critical_sums_create(const struct survey *survey, const uint32_t *rows, size_t row_count)
{
	double *sums_ns = must_calloc(row_count * survey->bin_count, sizeof *sums_ns);
	const critical_path *path = survey->scope->path;
	for (size_t i = index_at(path, survey->scope->from_ns); i < path->count; i++) {
		const struct path_step *step = &path->items[i];
		if (step->from_ns >= survey->scope->to_ns)
			break;
		for (size_t bin = bin_near(survey, step->from_ns); rows[step->thread] && bin < survey->bin_count;
		     bin++) {
			struct scope part = bin_scope(survey, bin);
			if (part.from_ns >= step->to_ns)
				break;
			sums_ns[(rows[step->thread] - 1) * survey->bin_count + bin] +=
				(double)scope_overlap_ns(&part, step->from_ns, step->to_ns);
		}
	}
	return sums_ns;
}

// `critical_ns` is the row's own, or NULL for any other measure.
static void add_row(struct table *table, struct survey *survey, enum measure measure, const uint32_t *threads,
		    size_t count, const double *critical_ns)
{
	static const struct column column = { "", NULL, UNIT_NUMBER };
	const struct model *model = survey->model;
	memset(survey->bins, 0, survey->bin_count * sizeof *survey->bins);
	for (size_t i = 0; i < count && !critical_ns; i++)
		add_thread(survey, &model->threads.items[threads[i]]);
	struct table *values = table_create("values", &column, 1);
	for (size_t bin = 0; bin < survey->bin_count; bin++) {
		double sum = critical_ns ? critical_ns[bin] : survey->bins[bin][measure];
		TABLE_ROW(values, cell_rounded(bin_value(survey, bin, measure, sum) / (double)count));
	}
	TABLE_ROW(table, cell_integer(threads[0]), cell_integer(threads[count - 1]), cell_integer((int64_t)count),
		  cell_text(thread_label(model, &model->threads.items[threads[0]])), cell_table(values));
}

void landscape_answer(const struct model *model, const struct scope *scope, enum measure measure, size_t bin_count,
		      size_t max_rows, struct answer *answer)
{
	static const struct column columns[] = { { "first", "First", UNIT_ID },
						 { "last", "Last", UNIT_ID },
						 { "threads", "Threads", UNIT_COUNT },
						 { "label", "Name", UNIT_TEXT },
						 { "values", NULL, UNIT_TABLE } };
	u32_vec threads = { 0 };
	threads_each(thread, model) {
		if (scope_has_thread(scope, model, thread))
			vec_push(&threads, thread_number(model, thread));
	}
	size_t per_row = MAX(1, howmany(threads.count, max_rows));
	uint32_t *rows = must_calloc(model->threads.count, sizeof *rows);
	for (size_t i = 0; i < threads.count; i++)
		rows[threads.items[i]] = (uint32_t)(i / per_row + 1);

	struct survey survey;
	survey_init(&survey, model, scope, bin_count, measure == MEASURE_FUNCTION);
	double *critical_ns = measure == MEASURE_CRITICAL
				      ? critical_sums_create(&survey, rows, howmany(threads.count, per_row))
				      : NULL;
	struct table *table = answer_add_table(answer, "rows", columns, COUNT_OF(columns));
	for (size_t i = 0; i < threads.count; i += per_row)
		add_row(table, &survey, measure, &threads.items[i], MIN(per_row, threads.count - i),
			critical_ns ? &critical_ns[i / per_row * survey.bin_count] : NULL);
	describe(&survey, answer);
	survey_deinit(&survey);
	free(critical_ns);
	free(rows);
	vec_deinit(&threads);
}
