#include "replay/service/latency.h"

#include "base/duration.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/percentile.h"
#include "replay/service/progress.h"

#include <math.h>

// For what no simulation tries, as a share of each figure. Tails depend most on the scheduler and the machine.
static const double margins[MEASURE_COUNT] = { 0.04, 0.06, 0.12, 0.25, 0.05, 0.02, 0.08 };

struct tally {
	double_vec latencies_ns;
	double from_ns, to_ns;
};

struct trial {
	enum rules rules;
	struct factor_options options;
	bool is_flood, is_unchanged;
	struct measures *results;
};

typedef VEC(struct trial) trial_vec;

struct trials {
	const struct plan *plan;
	const struct change *change;
	struct trial *items;
};

static void tally_add(struct tally *tally, double from_ns, double to_ns)
{
	if (isnan(from_ns) || isnan(to_ns)) // The replay ended first.
		return;
	tally->from_ns = tally->latencies_ns.count ? fmin(tally->from_ns, from_ns) : from_ns;
	tally->to_ns = fmax(tally->to_ns, to_ns);
	vec_push(&tally->latencies_ns, fmax(to_ns - from_ns, 0));
}

static double rate_of(double count, double length_ns)
{
	return length_ns > 0 ? count * (double)SECOND_NS / length_ns : NAN;
}

// Ends the tally, which stands for `count` requests.
static struct measures tally_measures(struct tally *tally, double count)
{
	double_vec *latencies_ns = &tally->latencies_ns;
	numbers_sort(latencies_ns);
	double sum_ns = 0;
	vec_each(latency_ns, latencies_ns)
		sum_ns += *latency_ns;
	struct measures measures = { { percentile_of_sorted(latencies_ns, 0.5), percentile_of_sorted(latencies_ns, 0.9),
				       percentile_of_sorted(latencies_ns, 0.99), percentile_of_sorted(latencies_ns, 1),
				       latencies_ns->count ? sum_ns / (double)latencies_ns->count : NAN,
				       rate_of(count, tally->to_ns - tally->from_ns), NAN } };
	vec_deinit(latencies_ns);
	return measures;
}

struct measures measures_recorded(const struct service *service, const struct series *series, enum rules rules)
{
	struct tally tally = { 0 };
	for (size_t i = series->first; i < series->end; i++) {
		const struct exchange *request = &service->requests.items[i];
		tally_add(&tally,
			  (double)(request->arrival ? service->arrivals.items[request->arrival].at_ns[rules]
						    : request->begun_ns),
			  (double)request->ended_ns);
	}
	return tally_measures(&tally, (double)(series->end - series->first));
}

static struct measures measure_series(const struct service *service, const struct series *series,
				      const struct trial *trial, const double *stamps_ns)
{
	struct tally tally = { 0 };
	size_t unstamped = 0;
	for (size_t i = series->first; i < series->end; i++) {
		const struct exchange *request = &service->requests.items[i];
		unstamped += !request->end_stamp;
		tally_add(&tally,
			  request->arrival ? arrival_due_ns(service, &service->arrivals.items[request->arrival],
							    trial->rules, stamps_ns, trial->is_flood)
					   : stamps_ns[request->begin_stamp],
			  stamps_ns[request->end_stamp]);
	}
	return tally_measures(&tally, (double)(tally.latencies_ns.count + unstamped));
}

static struct measures measure_point(const struct service *service, const struct progress_point *point,
				     const struct trial *trial, const double *stamps_ns)
{
	// Threads that have the cores to themselves for the end of a replay would not have had them, so the tight rules
	// keep to the recorded mix of work. A server's threads go by its requests.
	bool is_each_alone = point->is_endless && trial->rules != RULES_TIGHT && service->arrivals.count <= 1;
	struct measures measures = tally_measures(&(struct tally){ 0 }, 0);
	measures.values[MEASURE_RATE] =
		is_each_alone ? progress_summed_rate(point, stamps_ns) : progress_rate(point, stamps_ns);
	return measures;
}

static size_t entry_count(const struct service *service)
{
	return service->series.count + service->points.count;
}

static struct measures *run(const struct plan *plan, const struct change *change, const struct trial *trial)
{
	const struct service *service = &plan->service;
	struct factors factors;
	factors_init(&factors, plan, change, trial->options);
	double *stamps_ns = must_calloc(plan->stamp_count + 1, sizeof *stamps_ns);
	simulate(plan, (struct simulation_options){ .change = change,
						    .factors = &factors,
						    .rules = trial->rules,
						    .stamps_ns = stamps_ns,
						    .is_flood = trial->is_flood,
						    .outlasts_exit = service->points.count && !service->series.count });
	struct measures *results = must_calloc(entry_count(service), sizeof *results);
	struct measures *next = results;
	vec_each(series, &service->series)
		*next++ = measure_series(service, series, trial, stamps_ns);
	vec_each(point, &service->points)
		*next++ = measure_point(service, point, trial, stamps_ns);
	free(stamps_ns);
	factors_deinit(&factors);
	return results;
}

static void run_job(void *context, size_t index)
{
	const struct trials *trials = context;
	struct trial *trial = &trials->items[index];
	trial->results = run(trials->plan, trial->is_unchanged ? &(struct change){ 0 } : trials->change, trial);
}

struct measures *measures_replayed(const struct replay *replay, const struct change *change)
{
	return run(&replay->plan, change, &(struct trial){ 0 });
}

double series_interleaved_share(const struct plan *plan, const struct series *series)
{
	size_t interleaved = 0;
	for (size_t i = series->first; series->kind == SERIES_SOCKET && i < series->end; i++) {
		const struct exchange *request = &plan->service.requests.items[i];
		const struct thread *thread = &plan->model->threads.items[request->ended.thread];
		size_t before = count_until(&thread->blocks, request->ended_ns - 1);
		interleaved += request->taken.thread == request->ended.thread && before &&
			       thread->blocks.items[before - 1].from_ns >= request->taken_ns &&
			       thread->blocks.items[before - 1].call == CALL_POLL;
	}
	return (double)interleaved / (double)(series->end - series->first);
}

static void take_in(struct outlook *outlook, size_t entry, const struct trial *trial, bool is_likeliest)
{
	for (int i = 0; i < MEASURE_COUNT; i++) {
		if (trial->is_flood != (i == MEASURE_CAPACITY))
			continue;
		double value = trial->results[entry].values[trial->is_flood ? MEASURE_RATE : i];
		if (is_likeliest)
			outlook->likely[entry].values[i] = value;
		outlook->low[entry].values[i] = fmin(outlook->low[entry].values[i], value);
		outlook->high[entry].values[i] = fmax(outlook->high[entry].values[i], value);
	}
}

// As far as the unchanged replay misses the recording, a changed one may miss too.
static void widen(struct outlook *outlook, const struct plan *plan, size_t entry, const struct measures *unchanged)
{
	const struct service *service = &plan->service;
	const struct series *series = entry < service->series.count ? &service->series.items[entry] : NULL;
	struct measures recorded = series ? measures_recorded(service, series, RULES_LIKELY) : *unchanged;
	bool is_interleaved = series && series_interleaved_share(plan, series) > INTERLEAVED_LIMIT;
	for (int i = 0; i < MEASURE_COUNT; i++) {
		double ratio = i == MEASURE_CAPACITY || !(unchanged->values[i] > 0)
				       ? 1
				       : recorded.values[i] / unchanged->values[i];
		outlook->low[entry].values[i] *= (1 - margins[i]) * fmin(ratio, 1);
		outlook->high[entry].values[i] *= (1 + margins[i]) * fmax(ratio, 1);
		if (is_interleaved && i < MEASURE_RATE)
			outlook->low[entry].values[i] /= 2;
	}
	if (is_interleaved)
		outlook->high[entry].values[MEASURE_CAPACITY] = NAN;
}

// One for each set of rules, in their order, and then those for sampling errors.
static void add_trials(trial_vec *trials, const struct change *change, bool is_flood)
{
	for (int rules = 0; rules < RULES_COUNT; rules++)
		vec_push(trials, (struct trial){ .rules = rules, .is_flood = is_flood });
	for (int sign = -1; change->speed_up_count && sign <= 1; sign += 2)
		vec_push(trials,
			 (struct trial){ .options.sampling_errors = sign * RANGE_ERRORS, .is_flood = is_flood });
}

static void trials_deinit(trial_vec *trials)
{
	vec_each(trial, trials)
		free(trial->results);
	vec_deinit(trials);
}

void outlook_init(struct outlook *outlook, const struct replay *replay, const struct change *change)
{
	const struct plan *plan = &replay->plan;
	trial_vec trials = { 0 };
	vec_push(&trials, (struct trial){ .options.keeps_overhead = true, .is_unchanged = true });
	for (int is_flood = 0; is_flood <= (plan->service.arrivals.count > 0); is_flood++)
		add_trials(&trials, change, is_flood);
	parallel_for(trials.count, run_job, &(struct trials){ plan, change, trials.items });

	size_t count = entry_count(&plan->service);
	struct measures *all = must_calloc(3 * count, sizeof *all);
	*outlook = (struct outlook){ .likely = all, .low = all + count, .high = all + 2 * count };
	for (size_t i = 0; i < 3 * count; i++)
		all[i] = tally_measures(&(struct tally){ 0 }, 0);
	for (size_t entry = 0; entry < count; entry++) {
		for (const struct trial *trial = trials.items + 1; trial <= vec_last(&trials); trial++)
			take_in(outlook, entry, trial,
				trial->rules == RULES_LIKELY && trial->options.sampling_errors == 0);
		widen(outlook, plan, entry, &trials.items[0].results[entry]);
	}
	for (int rules = 0; rules < RULES_COUNT; rules++) {
		outlook->by_rules[rules] = trials.items[1 + rules].results;
		trials.items[1 + rules].results = NULL;
	}
	trials_deinit(&trials);
}

void outlook_deinit(struct outlook *outlook)
{
	for (int rules = 0; rules < RULES_COUNT; rules++)
		free(outlook->by_rules[rules]);
	free(outlook->likely);
}

static double saving(const struct trial *trial, const struct outlook *baseline, size_t series, enum measure measure)
{
	return 1 - trial->results[series].values[measure] / baseline->by_rules[trial->rules][series].values[measure];
}

struct relief relief_predict(const struct replay *replay, const struct change *change, const struct outlook *baseline,
			     size_t series)
{
	const struct plan *plan = &replay->plan;
	trial_vec trials = { 0 };
	vec_push(&trials, (struct trial){ .is_flood = true });
	add_trials(&trials, change, false);
	parallel_for(trials.count, run_job, &(struct trials){ plan, change, trials.items });

	const struct trial *likeliest = &trials.items[1 + RULES_LIKELY];
	const double *before = baseline->likely[series].values;
	struct relief relief = {
		.mean = saving(likeliest, baseline, series, MEASURE_MEAN_NS),
		.median = saving(likeliest, baseline, series, MEASURE_MEDIAN_NS),
		.p99 = saving(likeliest, baseline, series, MEASURE_P99_NS),
		.capacity = trials.items[0].results[series].values[MEASURE_RATE] / before[MEASURE_CAPACITY] - 1,
	};
	relief.mean_low = relief.mean_high = relief.mean;
	for (size_t i = 1; i < trials.count; i++) {
		relief.mean_low = fmin(relief.mean_low, saving(&trials.items[i], baseline, series, MEASURE_MEAN_NS));
		relief.mean_high = fmax(relief.mean_high, saving(&trials.items[i], baseline, series, MEASURE_MEAN_NS));
	}
	trials_deinit(&trials);

	// What the unchanged replay does not account for may shrink with the rest, or not at all.
	const struct series *subject = &plan->service.series.items[series];
	double recorded_ns = measures_recorded(&plan->service, subject, RULES_LIKELY).values[MEASURE_MEAN_NS];
	double miss = fmin(fabs(1 - before[MEASURE_MEAN_NS] / recorded_ns), 1);
	double margin = 0.005 + (margins[MEASURE_MEAN_NS] + miss) * fabs(relief.mean);
	bool is_interleaved = series_interleaved_share(plan, subject) > INTERLEAVED_LIMIT;
	relief.mean_low -= margin;
	relief.mean_high = fmin(relief.mean_high + margin + (is_interleaved ? fabs(relief.mean) : 0), 1);
	return relief;
}
