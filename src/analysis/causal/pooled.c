#include "analysis/causal/pooled.h"

#include "analysis/causal/estimate.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

enum {
	FEWEST_VISITS = 5 // As in Coz's viewer.
};

// Of the experiments on one question, at one point. `time` is their length or, for a latency, the time in flight.
struct pool {
	const struct live_question *question;
	const struct live_measure *measure;
	double experiments, time, visits;
	double time_squares, products, visit_squares;
	double gain, noise;
	double slope; // Of its target: the gain for each unit of speed-up.
};

typedef VEC(struct pool) pool_vec;

static void add_up(const struct experiments *experiments, pool_vec *pools)
{
	struct map numbers = { 0 };
	vec_each(experiment, &experiments->all) {
		for (size_t i = 0; experiment->question != BASELINE && i < experiment->visits_count; i++) {
			const struct visits *visits = &experiments->visits.items[experiment->first_visits + i];
			size_t number = map_number(&numbers, experiment->question, visits->measure);
			vec_extend(pools, number);
			struct pool *pool = &pools->items[number - 1];
			pool->question = &experiments->questions.items[experiment->question];
			pool->measure = &experiments->measures.items[visits->measure];
			double time =
				(double)(pool->measure->is_latency ? visits->in_flight_ns : experiment->length_ns);
			double count = (double)(pool->measure->is_latency ? visits->arrivals : visits->count);
			pool->experiments++;
			pool->time += time;
			pool->visits += count;
			pool->time_squares += time * time;
			pool->products += time * count;
			pool->visit_squares += count * count;
		}
	}
	map_deinit(&numbers);
}

// Of the time for each visit, as a share of its square.
static double relative_variance(const struct pool *pool)
{
	double pace = pool->time / pool->visits;
	double scatter = pool->time_squares - 2 * pace * pool->products + pace * pace * pool->visit_squares;
	return fmax(scatter, 0) * pool->experiments / (pool->experiments - 1) / (pool->time * pool->time);
}

static void compare_with(struct pool *pool, const struct pool *baseline)
{
	pool->gain = pool->noise = NAN;
	if (pool == baseline || baseline->question->by != 0 || fmin(pool->visits, baseline->visits) < FEWEST_VISITS ||
	    baseline->time <= 0)
		return;
	double ratio = pool->time / pool->visits / (baseline->time / baseline->visits);
	double fewest = fmin(pool->experiments, baseline->experiments);
	pool->gain = 1 - ratio;
	if (fewest >= FEWEST_EXPERIMENTS)
		pool->noise = t_quantile((size_t)fewest - 1) * ratio *
			      sqrt(relative_variance(pool) + relative_variance(baseline));
}

static bool is_same_curve(const struct pool *a, const struct pool *b)
{
	return a->measure == b->measure && a->question->target == b->question->target;
}

static int compare_pools(const void *left, const void *right)
{
	const struct pool *a = left;
	const struct pool *b = right;
	if (a->measure != b->measure)
		return COMPARE(a->measure, b->measure);
	if (a->slope != b->slope)
		return COMPARE(b->slope, a->slope);
	int order = strcmp(a->question->target, b->question->target);
	return order ? order : COMPARE(fabs(a->question->by), fabs(b->question->by));
}

static const char *measure_name(const struct live_measure *measure)
{
	return measure->is_latency ? "latency" : "throughput";
}

static void find_gains(pool_vec *pools)
{
	vec_sort(pools, compare_pools);
	for (size_t first = 0, end = 0; first < pools->count; first = end) {
		double products = 0, squares = 0;
		for (; end < pools->count && is_same_curve(&pools->items[first], &pools->items[end]); end++) {
			struct pool *pool = &pools->items[end];
			compare_with(pool, &pools->items[first]);
			if (strstr(pool->question->target, "/coz.h:"))
				pool->gain = NAN;
			products += isnan(pool->gain) ? 0 : pool->experiments * pool->question->by * pool->gain;
			squares += isnan(pool->gain) ? 0 : pool->experiments * pool->question->by * pool->question->by;
		}
		for (size_t i = first; i < end; i++)
			pools->items[i].slope = squares > 0 ? products / squares : -INFINITY;
	}
	vec_sort(pools, compare_pools);
}

static void add_tables(const pool_vec *pools, struct answer *answer)
{
	static const struct column columns[] = {
		{ "target", "Target", UNIT_TEXT },   { "point", "Point", UNIT_TEXT },
		{ "measure", "Measure", UNIT_TEXT }, { "by", "Faster by", UNIT_FRACTION },
		{ "gain", "Gain", UNIT_FRACTION },   { "low", "Low", UNIT_FRACTION },
		{ "high", "High", UNIT_FRACTION },   { "experiments", "Experiments", UNIT_COUNT },
	};
	static const struct column curve_columns[] = {
		{ "target", "Target", UNIT_TEXT },        { "point", "Point", UNIT_TEXT },
		{ "measure", "Measure", UNIT_TEXT },      { "half_gain", "Gain if 50% faster", UNIT_FRACTION },
		{ "speed_ups", "Speed-ups", UNIT_COUNT }, { "experiments", "Experiments", UNIT_COUNT },
	};
	struct table *table = answer_add_table(answer, "causal", columns, COUNT_OF(columns));
	struct table *curves = answer_add_table(answer, "causal_curves", curve_columns, COUNT_OF(curve_columns));
	int64_t speed_ups = 0, experiments = 0;
	vec_each(pool, pools) {
		struct cell target = cell_text(pool->question->target), point = cell_text(pool->measure->point);
		experiments += (int64_t)pool->experiments;
		speed_ups += !isnan(pool->gain);
		if (!isnan(pool->gain))
			TABLE_ROW(table, target, point, cell_text(measure_name(pool->measure)),
				  cell_real(pool->question->by), cell_real(pool->gain),
				  cell_real(pool->gain - pool->noise),
				  cell_real(isnan(pool->noise) ? NAN : fmin(pool->gain + pool->noise, 1)),
				  cell_integer((int64_t)pool->experiments));
		if (pool != vec_last(pools) && is_same_curve(pool, pool + 1))
			continue;
		if (speed_ups)
			TABLE_ROW(curves, target, point, cell_text(measure_name(pool->measure)),
				  cell_real(pool->slope / 2), cell_integer(speed_ups), cell_integer(experiments));
		speed_ups = experiments = 0;
	}
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_counts(const struct experiments *experiments, struct answer *answer)
{
	struct string_set lines = { 0 }, points = { 0 };
	vec_each(question, &experiments->questions)
		string_set_intern(&lines, question->target);
	vec_each(measure, &experiments->measures)
		string_set_intern(&points, measure->point);
	vec_sort(&points.texts, compare_texts);
	answer_set(answer, "source.experiments", UNIT_COUNT, cell_integer((int64_t)experiments->all.count));
	answer_set(answer, "source.lines", UNIT_COUNT, cell_integer((int64_t)lines.texts.count));
	struct table *table = answer_add_table(answer, "source.progress_points",
					       &(struct column){ "", "Progress point", UNIT_TEXT }, 1);
	vec_each(point, &points.texts)
		TABLE_ROW(table, cell_text(*point));
	string_set_deinit(&lines);
	string_set_deinit(&points);
}

void pooled_experiments_answer(const struct model *model, struct answer *answer)
{
	pool_vec pools = { 0 };
	add_up(&model->experiments, &pools);
	find_gains(&pools);
	add_tables(&pools, answer);
	add_counts(&model->experiments, answer);
	if (!answer_table(answer, "causal")->row_count)
		answer_warn(
			answer,
			"no line has %d visits to a progress point both with a speed-up and without, so there are no "
			"gains; run Coz for longer",
			FEWEST_VISITS);
	vec_deinit(&pools);
}
