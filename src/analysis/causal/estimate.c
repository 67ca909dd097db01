#include "analysis/causal/estimate.h"

#include "base/duration.h"
#include "base/memory.h"

#include <math.h>

// The kernel counts stolen time in steps of 10 ms, so one step proves nothing.
#define STOLEN_STEP_NS (10.0 * MILLISECOND_NS)
#define STOLEN_SHARE 0.05
#define HARMLESS_DISTURBANCE 0.05
// Neighbouring experiments share a baseline, so their errors are not independent.
#define SHARED_VARIANCE 1.5

enum {
	BASELINE_REACH = 6 // Further away than this many stretches, a baseline says little.
};

// One experiment beside its baselines.
struct comparison {
	const struct experiment *experiment;
	double taken_ns, expected_ns; // For the units of progress that it made.
	double stands_for_ns;
	double trust; // Up to 1.
	uint64_t count;
};
typedef VEC(struct comparison) comparison_vec;

struct survey {
	const struct experiments *experiments;
	uint32_t measure;
	bool skips_spoiled;
	double usual_disturbance;
};

static bool is_spoiled(const struct experiment *experiment)
{
	return (double)experiment->stolen_ns > fmax(1.5 * STOLEN_STEP_NS, STOLEN_SHARE * (double)experiment->length_ns);
}

// The time for which threads were kept from their cores, as a share of the stretch.
static double disturbance_of(const struct experiment *experiment)
{
	return (fmax((double)experiment->stolen_ns - STOLEN_STEP_NS / 2, 0) + (double)experiment->preempted_ns) /
	       fmax((double)experiment->length_ns, 1);
}

// The inverse of a variance to which the disturbance adds its square.
static double trust_in(const struct survey *survey, const struct experiment *experiment)
{
	return experiment ? 1 / (1 + pow(disturbance_of(experiment) / survey->usual_disturbance, 2)) : 0;
}

static bool is_usable(const struct survey *survey, const struct experiment *experiment)
{
	return experiment->length_ns > experiment->delay_ns && !(survey->skips_spoiled && is_spoiled(experiment));
}

struct tally {
	double time_ns, count;
};

// By Little's law, the time for which requests were open, over their number, is their mean latency.
static struct tally tally_of(const struct survey *survey, const struct experiment *experiment)
{
	if (!experiment)
		return (struct tally){ 0 };
	struct visits visits = experiment_visits(survey->experiments, experiment, survey->measure);
	if (survey->experiments->measures.items[survey->measure].is_latency)
		return (struct tally){ (double)visits.in_flight_ns,
				       ((double)visits.count + (double)visits.arrivals) / 2 };
	return (struct tally){ (double)(experiment->length_ns - experiment->delay_ns), (double)visits.count };
}

static const struct experiment *find_baseline(const struct survey *survey, size_t from, int step)
{
	const struct experiment *all = survey->experiments->all.items;
	for (size_t distance = 1, at = from + step; distance <= BASELINE_REACH; distance++, at += step) {
		if (at >= survey->experiments->all.count || all[at].series != all[from].series)
			break;
		if (all[at].question == BASELINE && is_usable(survey, &all[at]))
			return &all[at];
	}
	return NULL;
}

// Time for each unit. Dividing by a count that varies gives too much on average, by its squared relative error.
static double pace_ns(struct tally before, struct tally after)
{
	double count = before.count + after.count;
	double early = before.count * after.time_ns, late = after.count * before.time_ns;
	double error = count > 2 && early + late > 0 ? (early - late) / (early + late) : 0;
	double time_ns = before.time_ns + after.time_ns,
	       evenness = 4 * before.time_ns * after.time_ns / pow(time_ns, 2);
	return time_ns / count / (1 + fmin(evenness * error * error, 0.25));
}

static struct tally scaled(struct tally tally, double factor)
{
	return (struct tally){ factor * tally.time_ns, factor * tally.count };
}

static void compare(const struct survey *survey, size_t index, comparison_vec *comparisons)
{
	const struct experiment *experiment = &survey->experiments->all.items[index];
	const struct experiment *before = find_baseline(survey, index, -1), *after = find_baseline(survey, index, 1);
	double early = trust_in(survey, before), late = trust_in(survey, after), best = fmax(early, late);
	double pace =
		pace_ns(scaled(tally_of(survey, before), early / best), scaled(tally_of(survey, after), late / best));
	struct tally own = tally_of(survey, experiment);
	if (isfinite(pace) && pace > 0)
		vec_push(comparisons, (struct comparison){ experiment, own.time_ns, own.count * pace,
							   .trust = 2 / (1 / trust_in(survey, experiment) + 1 / best),
							   .count = (uint64_t)own.count });
}

static int64_t series_end_ns(const struct experiments *experiments, const struct experiment *experiment)
{
	while (experiment != vec_last(&experiments->all) && experiment[1].series == experiment->series)
		experiment++;
	return experiment->at_ns + experiment->length_ns;
}

// Each stands for the time up to halfway to its neighbours; the last of a series, for all that followed it.
static void share_out_time(const struct experiments *experiments, comparison_vec *comparisons)
{
	vec_each(each, comparisons) {
		const struct experiment *own = each->experiment;
		const struct experiment *next = each == vec_last(comparisons) ? NULL : each[1].experiment;
		bool has_next = next && next->series == own->series;
		int64_t until_ns = has_next ? next->at_ns : series_end_ns(experiments, own);
		double gap_ns = (double)MAX(until_ns - own->at_ns - own->length_ns, 0);
		bool is_first = each->stands_for_ns == 0;
		each->stands_for_ns += (double)own->length_ns + (has_next && !is_first ? gap_ns / 2 : gap_ns);
		if (has_next)
			each[1].stands_for_ns = fmax(gap_ns / 2, 1);
	}
}

double t_quantile(size_t freedom)
{
	static const double first[] = { INFINITY, 12.71, 4.30, 3.18, 2.78, 2.57 };
	double inverse = 1 / (double)freedom;
	return freedom < COUNT_OF(first) ? first[freedom] : 1.96 + inverse * (2.37 + 3.2 * inverse);
}

// The variance of one comparison around the ratio, in shares of its length; and how many equal ones they are worth.
static double find_scatter(const comparison_vec *comparisons, double ratio, double *worth)
{
	double squares = 0, trusts = 0, squared_trusts = 0;
	vec_each(each, comparisons) {
		squares += each->trust *
			   pow((each->taken_ns - ratio * each->expected_ns) / (double)each->experiment->length_ns, 2);
		trusts += each->trust;
		squared_trusts += each->trust * each->trust;
	}
	*worth = trusts * trusts / squared_trusts;
	return squares / (trusts - squared_trusts / trusts);
}

static void sum_up(const comparison_vec *comparisons, struct estimate *estimate)
{
	double taken = 0, expected = 0, weights = 0, squared_weights = 0;
	vec_each(each, comparisons) {
		double weight = each->trust * each->stands_for_ns,
		       repeats = weight / (double)each->experiment->length_ns;
		taken += repeats * each->taken_ns;
		expected += repeats * each->expected_ns;
		weights += weight;
		squared_weights += weight * weight;
		estimate->delay_share += repeats * (double)each->experiment->delay_ns;
		estimate->visits += (double)each->count / (double)comparisons->count;
		estimate->has_coarse_samples |= each->experiment->sampler == SAMPLER_TIMER;
	}
	if (expected <= 0)
		return;
	estimate->count = comparisons->count;
	estimate->gain = 1 - taken / expected;
	estimate->delay_share /= weights;
	if (comparisons->count < FEWEST_EXPERIMENTS)
		return;
	double worth, scatter = find_scatter(comparisons, taken / expected, &worth);
	estimate->noise = t_quantile((size_t)fmax(round(worth) - 1, 1)) *
			  sqrt(SHARED_VARIANCE * scatter * squared_weights) / expected;
}

// Where the hypervisor hardly ever lets up, the scatter has to speak for it.
static struct survey survey_of(const struct experiments *experiments, uint32_t measure)
{
	size_t spoiled_count = 0;
	double disturbance = 0;
	vec_each(experiment, &experiments->all) {
		spoiled_count += is_spoiled(experiment);
		disturbance += disturbance_of(experiment) / (double)experiments->all.count;
	}
	return (struct survey){ experiments, measure, 2 * spoiled_count < experiments->all.count,
				fmax(disturbance, HARMLESS_DISTURBANCE) };
}

struct estimate estimate_gain(const struct experiments *experiments, uint32_t question, uint32_t measure)
{
	struct survey survey = survey_of(experiments, measure);
	comparison_vec comparisons = { 0 };
	for (size_t i = 0; i < experiments->all.count; i++)
		if (experiments->all.items[i].question == question && is_usable(&survey, &experiments->all.items[i]))
			compare(&survey, i, &comparisons);
	share_out_time(experiments, &comparisons);
	struct estimate estimate = { .gain = NAN, .noise = INFINITY };
	sum_up(&comparisons, &estimate);
	vec_deinit(&comparisons);
	return estimate;
}
