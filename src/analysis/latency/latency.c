#include "analysis/latency/subject.h"
#include "analysis/warnings.h"
#include "base/duration.h"
#include "base/memory.h"
#include "replay/service/progress.h"

#include <math.h>
#include <string.h>

// Past this share of its capacity, a server's queues set its latency.
#define SATURATED 0.9
#define FULL_LOAD 0.97

// Only requests from outside can be made to come faster.
static struct cell capacity_cell(const struct subject *subject, size_t entry, const struct measures *measures)
{
	const struct service *service = subject->service;
	bool is_rare = entry < service->series.count && entry != subject->order.items[0] &&
		       service->series.items[entry].kind == SERIES_SOCKET;
	return is_rare ? cell_absent() : cell_real(measures[entry].values[MEASURE_CAPACITY]);
}

static void add_series(const struct subject *subject, const struct outlook *baseline)
{
	static const struct column columns[] = {
		{ "name", "Latency of", UNIT_TEXT }, { "count", "Count", UNIT_COUNT },
		{ "rate", "A second", UNIT_NUMBER }, { "capacity", "Capacity", UNIT_NUMBER },
		{ "median_ns", "Median", UNIT_NS },  { "p90_ns", "90%", UNIT_NS },
		{ "p99_ns", "99%", UNIT_NS },        { "max_ns", "Slowest", UNIT_NS },
		{ "mean_ns", "Mean", UNIT_NS },      { "median_low_ns", NULL, UNIT_NS },
		{ "median_high_ns", NULL, UNIT_NS }, { "p99_low_ns", NULL, UNIT_NS },
		{ "p99_high_ns", NULL, UNIT_NS },
	};
	struct table *table =
		answer_add_table(subject->answer, subject_key(subject, "series"), columns, COUNT_OF(columns));
	vec_each(index, &subject->order) {
		const struct series *series = &subject->service->series.items[*index];
		struct measures likely = measures_recorded(subject->service, series, RULES_LIKELY);
		struct measures low = measures_recorded(subject->service, series, RULES_LOOSE);
		struct measures high = measures_recorded(subject->service, series, RULES_TIGHT);
		const double *values = likely.values;
		size_t count = series->end - series->first;
		TABLE_ROW(table, cell_text(series_name(subject, series)), cell_integer((int64_t)count),
			  count > 1 ? cell_real(values[MEASURE_RATE]) : cell_absent(),
			  count > 1 ? capacity_cell(subject, *index, baseline->likely) : cell_absent(),
			  cell_time(values[MEASURE_MEDIAN_NS]), cell_time(values[MEASURE_P90_NS]),
			  cell_time(values[MEASURE_P99_NS]), cell_time(values[MEASURE_MAX_NS]),
			  cell_time(values[MEASURE_MEAN_NS]), cell_time(low.values[MEASURE_MEDIAN_NS]),
			  cell_time(high.values[MEASURE_MEDIAN_NS]), cell_time(low.values[MEASURE_P99_NS]),
			  cell_time(high.values[MEASURE_P99_NS]));
	}
}

static const char *point_name(const struct subject *subject, size_t index)
{
	return subject->model->objects.items[subject->service->points.items[index].label].name;
}

static void add_points(const struct subject *subject, const struct outlook *baseline)
{
	static const struct column columns[] = {
		{ "name", "Progress point", UNIT_TEXT },
		{ "count", "Count", UNIT_COUNT },
		{ "rate", "A second", UNIT_NUMBER },
		{ "capacity", "Capacity", UNIT_NUMBER },
	};
	const struct service *service = subject->service;
	struct table *table =
		answer_add_table(subject->answer, subject_key(subject, "points"), columns, COUNT_OF(columns));
	for (size_t i = 0; i < service->points.count; i++)
		TABLE_ROW(table, cell_text(point_name(subject, i)),
			  cell_integer(llround(service->points.items[i].units)),
			  cell_real(progress_rate(&service->points.items[i], NULL)),
			  capacity_cell(subject, service->series.count + i, baseline->likely));
}

// "2.1 ms in parse": the part of the main series with the most in this column.
static const char *largest_part(const struct subject *subject, const char *key, const char *filler)
{
	const struct table *parts = answer_table(subject->answer, subject_key(subject, "parts"));
	size_t best = 0;
	for (size_t row = 0;
	     row < parts->row_count && table_get(parts, row, "series").text == table_get(parts, 0, "series").text;
	     row++)
		best = table_get(parts, row, key).integer > table_get(parts, best, key).integer ? row : best;
	if (!parts->row_count || table_get(parts, best, key).integer <= 0)
		return NULL;
	const char *name = table_get(parts, best, "part").text;
	return string_set_format(&subject->answer->texts, "%s %s%s%s",
				 duration_text(table_get(parts, best, key).integer).text, filler,
				 table_get(parts, best, "is_running").integer   ? "in "
				 : strncmp(name, "lock ", strlen("lock ")) == 0 ? "waiting for "
										: "",
				 name);
}

static const char *verdict(const struct subject *subject, const struct outlook *baseline)
{
	struct string_set *texts = &subject->answer->texts;
	const struct series *series = subject_main_series(subject);
	struct measures recorded = measures_recorded(subject->service, series, RULES_LIKELY);
	double load =
		recorded.values[MEASURE_RATE] / baseline->likely[subject->order.items[0]].values[MEASURE_CAPACITY];
	const char *text = "";
	if (load >= FULL_LOAD)
		text = "A server at the limit of its capacity. ";
	else if (load > 0)
		text = string_set_format(texts, "A server at %s%.0f%% of its capacity. ", load < 0.01 ? "under " : "",
					 fmax(100 * load, 1));
	else if (subject_is_server(subject))
		text = "A mostly idle server. ";
	text = string_set_format(texts, "%s%s takes %s at the median, and %s at the 99th percentile.", text,
				 series->kind == SERIES_SOCKET ? "A request" : series_name(subject, series),
				 duration_text(llround(recorded.values[MEASURE_MEDIAN_NS])).text,
				 duration_text(llround(recorded.values[MEASURE_P99_NS])).text);
	const char *typical = largest_part(subject, "median_ns", "");
	const char *extra = largest_part(subject, "extra_ns", "more ");
	if (typical)
		text = string_set_format(texts, "%s A typical one spends %s", text, typical);
	if (typical && extra && recorded.values[MEASURE_MAX_NS] > 1.2 * recorded.values[MEASURE_MEDIAN_NS])
		text = string_set_format(texts, "%s; the slowest 1%% spend %s", text, extra);
	return typical ? string_set_format(texts, "%s.", text) : text;
}

static void add_all(const struct subject *subject)
{
	struct outlook baseline;
	outlook_init(&baseline, subject->replay, &(struct change){ 0 });
	add_series(subject, &baseline);
	add_parts(subject);
	add_points(subject, &baseline);
	if (subject->order.count) {
		add_fixes(subject, &baseline);
		answer_set(subject->answer, "verdict", UNIT_TEXT, cell_text(verdict(subject, &baseline)));
	}
	subject_explain(subject);
	outlook_deinit(&baseline);
}

void latency_answer(const struct replay *replay, struct answer *answer)
{
	struct subject subject;
	subject_init(&subject, replay, answer, "");
	warn_of_replay(answer, replay);
	add_all(&subject);
	subject_deinit(&subject);
}

bool latency_is_server(const struct replay *replay)
{
	struct answer unused = { 0 };
	struct subject subject;
	subject_init(&subject, replay, &unused, "");
	bool is_server = subject_is_server(&subject);
	subject_deinit(&subject);
	answer_deinit(&unused);
	return is_server;
}

bool latency_add_to_report(const struct replay *replay, struct answer *answer)
{
	struct subject subject;
	subject_init(&subject, replay, answer, "latency.");
	bool is_server = subject_is_server(&subject);
	if (is_server) {
		answer_set(answer, "is_server", UNIT_FLAG, cell_integer(true));
		add_all(&subject);
	}
	subject_deinit(&subject);
	return is_server;
}

static void add_prediction(struct table *table, const char *name, enum measure measure, const struct measures *before,
			   const struct outlook *after, size_t entry)
{
	static const char *const names[MEASURE_COUNT] = { "median_ns", "p90_ns", "p99_ns",  "max_ns",
							  "mean_ns",   "rate",   "capacity" };
	struct cell (*as_cell)(double) = measure < MEASURE_RATE ? cell_time : cell_real;
	if (isfinite(after->likely[entry].values[measure] + before[entry].values[measure]))
		TABLE_ROW(table, cell_text(name), cell_text(names[measure]), as_cell(before[entry].values[measure]),
			  as_cell(after->likely[entry].values[measure]), as_cell(after->low[entry].values[measure]),
			  as_cell(after->high[entry].values[measure]));
}

static void add_predictions(const struct subject *subject, const struct change *change)
{
	static const struct column columns[] = {
		{ "name", "Of", UNIT_TEXT },          { "measure", "Measure", UNIT_TEXT },
		{ "baseline", "Baseline", UNIT_ANY }, { "predicted", "Predicted", UNIT_ANY },
		{ "low", "Low", UNIT_ANY },           { "high", "High", UNIT_ANY },
	};
	static const enum measure measures[] = { MEASURE_MEDIAN_NS, MEASURE_P90_NS, MEASURE_P99_NS,
						 MEASURE_MEAN_NS,   MEASURE_RATE,   MEASURE_CAPACITY };
	const struct service *service = subject->service;
	struct outlook before;
	struct outlook after;
	outlook_init(&before, subject->replay, &(struct change){ 0 });
	outlook_init(&after, subject->replay, change);
	struct table *table =
		answer_add_table(subject->answer, subject_key(subject, "predictions"), columns, COUNT_OF(columns));
	vec_each(index, &subject->order)
		for (size_t i = 0; i < COUNT_OF(measures); i++)
			if (measures[i] != MEASURE_CAPACITY ||
			    capacity_cell(subject, *index, after.likely).type != CELL_ABSENT)
				add_prediction(table, series_name(subject, &service->series.items[*index]), measures[i],
					       before.likely, &after, *index);
	for (size_t i = 0; i < service->points.count; i++)
		for (int measure = MEASURE_RATE; measure <= MEASURE_CAPACITY; measure++)
			add_prediction(
				table,
				string_set_format(&subject->answer->texts, "progress:%s", point_name(subject, i)),
				measure, before.likely, &after, service->series.count + i);
	if (subject->order.count) {
		const double *values = after.likely[subject->order.items[0]].values;
		const double *earlier = before.likely[subject->order.items[0]].values;
		if (values[MEASURE_RATE] >= SATURATED * values[MEASURE_CAPACITY] &&
		    values[MEASURE_P99_NS] > 2 * earlier[MEASURE_P99_NS])
			answer_warn(subject->answer, "the server would then barely keep up, if at all, so its latency "
						     "depends on how long the load lasts");
	}
	outlook_deinit(&before);
	outlook_deinit(&after);
}

void latency_add_to_whatif(const struct replay *replay, const struct change *change, struct answer *answer)
{
	struct subject subject;
	subject_init(&subject, replay, answer, "latency.");
	if (subject_is_server(&subject))
		answer_set(answer, "is_server", UNIT_FLAG, cell_integer(true));
	if (subject.order.count || subject.service->points.count) {
		add_predictions(&subject, change);
		subject_explain(&subject);
	}
	subject_deinit(&subject);
}
