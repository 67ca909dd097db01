// First, the likeliest cut into stretches that each have one mix, by dynamic programming. With many samples that also
// finds what nobody cares about: slight shifts, and the blur where instances differ in when they pass from one phase
// to the next. So stretches that their neighbours explain are dissolved, and each boundary is then placed anew.
#include "analysis/fold/phases.h"

#include "analysis/fold/branches.h"
#include "base/memory.h"

#include <math.h>

// A branch with less is counted with its parent.
#define LEAST_LABEL_SHARE 0.005
#define LEAST_LABEL_WEIGHT 4
// How many samples the beliefs are worth that a stretch has the mix, the density and the rates of the whole.
#define MIX_PRIOR 2.0
#define DENSITY_PRIOR 4.0
#define RATE_PRIOR 0.5
#define CUT_PENALTY 7.0 // In nats: a little over the choice of one place among the bins.
// A stretch is explained when this much of its mix is also in its neighbours, and no rate is this many times off.
#define EXPLAINED_SHARE 0.7
#define NOTABLE_RATIO 3.0
#define MAX_BLUR_BINS (OVERLAY_BINS / 5)
#define MAX_SLIVER_BINS (OVERLAY_BINS / 40)
#define EDGE_COSTS 1.5 // The cost is itself an estimate.
#define MAX_EDGE_SHARE 0.2
#define STRAY_SHARE 0.03 // Of what either side of a boundary does, this much may turn up on the other.

// Its columns are the labels, then their total, then the counters. Row i sums the bins before i.
struct sums {
	size_t label_count, column_count;
	double *cells;
	double due_per_bin;
	double edge_bins; // Samples may all be placed this much too early or too late, which leaves a hole at one end.
};

static double sum_of(const struct sums *sums, size_t column, size_t from, size_t to)
{
	return fmax(sums->cells[to * sums->column_count + column] - sums->cells[from * sums->column_count + column], 0);
}

static double rate_of(const struct sums *sums, size_t column, size_t from, size_t to)
{
	return sum_of(sums, column, from, to) / (double)(to - from);
}

// Replaces each point's branch with a label from 0, and returns how many there are.
static size_t label_points(struct branches *branches)
{
	const struct branch *all = branches->all.items;
	double least = fmax(LEAST_LABEL_SHARE * all->weight, LEAST_LABEL_WEIGHT);
	struct map labels = { 0 };
	vec_each(branch, &branches->of_points) {
		while (*branch && all[*branch].weight < least)
			*branch = all[*branch].parent;
		*branch = map_number(&labels, *branch, 0) - 1;
	}
	size_t count = labels.count;
	map_deinit(&labels);
	return count;
}

static void sums_init(struct sums *sums, const struct overlay *overlay, const struct code *code)
{
	struct branches branches;
	branches_init(&branches, code, overlay->points.items, overlay->points.count, true);
	size_t total = label_points(&branches);
	size_t width = total + 1 + overlay->counter_count;
	double *cells = must_calloc((OVERLAY_BINS + 1) * width, sizeof *cells);
	for (size_t i = 0; i < overlay->points.count; i++) {
		const struct point *point = &overlay->points.items[i];
		double *row = &cells[(overlay_bin(point->at) + 1) * width];
		row[branches.of_points.items[i]] += point->weight;
		row[total] += point->weight;
	}
	branches_deinit(&branches);
	// A counter's events come in bursts, so however many there are, they get no more say than the samples.
	for (size_t counter = 0; counter < overlay->counter_count; counter++) {
		double events = 0;
		for (size_t bin = 0; bin < OVERLAY_BINS; bin++)
			events += overlay->events[counter][bin];
		double say = events > 0 ? fmin(overlay->overflow_counts[counter], overlay->weight) / events : 0;
		for (size_t bin = 0; bin < OVERLAY_BINS; bin++)
			cells[(bin + 1) * width + total + 1 + counter] = say * overlay->events[counter][bin];
	}
	for (size_t i = width; i < (OVERLAY_BINS + 1) * width; i++)
		cells[i] += cells[i - width];
	*sums = (struct sums){ total, width, cells, overlay->due_weight / OVERLAY_BINS,
			       fmin(EDGE_COSTS * overlay->cost_share, MAX_EDGE_SHARE) * OVERLAY_BINS };
}

// Unlike lgamma(), it sets no global, so several threads may fold at once.
static double log_gamma(double x)
{
	int sign;
	return lgamma_r(x, &sign);
}

// The log of the chance of these counts, if their mix is drawn from a Dirichlet law and their rates from gamma laws.
static double evidence(const struct sums *sums, size_t from, size_t to)
{
	size_t total = sums->label_count;
	double nats = log_gamma(MIX_PRIOR) - log_gamma(MIX_PRIOR + sum_of(sums, total, from, to));
	for (size_t column = 0; column < sums->column_count; column++) {
		double count = sum_of(sums, column, from, to);
		double whole = sum_of(sums, column, 0, OVERLAY_BINS);
		if (column < total && count > 0) {
			double prior = MIX_PRIOR * whole / sum_of(sums, total, 0, OVERLAY_BINS);
			nats += log_gamma(prior + count) - log_gamma(prior);
		} else if (column >= total && whole > 0) {
			double prior = column == total ? DENSITY_PRIOR : RATE_PRIOR;
			double prior_bins = prior * OVERLAY_BINS / whole;
			nats += log_gamma(prior + count) - log_gamma(prior) + prior * log(prior_bins) -
				(prior + count) * log(prior_bins + (double)(to - from));
		}
	}
	return nats;
}

// Stretch i runs from bins[i] to bins[i + 1].
struct cuts {
	size_t bins[OVERLAY_BINS + 1];
	size_t count; // Of the stretches.
};

static void find_likeliest(const struct sums *sums, struct cuts *cuts)
{
	double best[OVERLAY_BINS + 1] = { 0 };
	size_t starts[OVERLAY_BINS + 1] = { 0 };
	for (size_t to = 1; to <= OVERLAY_BINS; to++) {
		best[to] = -INFINITY;
		for (size_t from = 0; from < to; from++) {
			double nats = best[from] + evidence(sums, from, to) - CUT_PENALTY;
			starts[to] = nats > best[to] ? from : starts[to];
			best[to] = fmax(best[to], nats);
		}
	}
	*cuts = (struct cuts){ 0 };
	for (size_t at = OVERLAY_BINS; at; at = starts[at])
		cuts->count++;
	for (size_t at = OVERLAY_BINS, i = cuts->count; at; at = starts[at])
		cuts->bins[i--] = at;
}

double phases_missing_share(double weight, double due_weight)
{
	return weight < 0.85 * due_weight - 2 * sqrt(due_weight) ? 1 - weight / due_weight : 0;
}

// A label's share of a stretch's time. The total's column stands for the time without samples.
static double share_of(const struct sums *sums, const size_t *ends, size_t column)
{
	double weight = sum_of(sums, sums->label_count, ends[0], ends[1]);
	double missing = weight > 0 ? phases_missing_share(weight, sums->due_per_bin * (double)(ends[1] - ends[0])) : 1;
	if (column == sums->label_count)
		return missing;
	return weight > 0 ? (1 - missing) * sum_of(sums, column, ends[0], ends[1]) / weight : 0;
}

// How much of a stretch's mix is in either of two others, which may be the same one.
static double explained_share(const struct sums *sums, const size_t *own, const size_t *left, const size_t *right)
{
	for (size_t column = sums->label_count + 1; column < sums->column_count; column++) {
		double slack = rate_of(sums, column, 0, OVERLAY_BINS) / NOTABLE_RATIO;
		double rate = rate_of(sums, column, own[0], own[1]) + slack;
		double one = rate_of(sums, column, left[0], left[1]) + slack;
		double other = rate_of(sums, column, right[0], right[1]) + slack;
		if (rate > NOTABLE_RATIO * fmax(one, other) || NOTABLE_RATIO * rate < fmin(one, other))
			return 0;
	}
	double share = 0;
	double weight = fmax(sum_of(sums, sums->label_count, own[0], own[1]), 1);
	for (size_t column = 0; column <= sums->label_count; column++) {
		double beside = fmax(share_of(sums, left, column), share_of(sums, right, column));
		share += fmin(share_of(sums, own, column), beside + 2 * sqrt(beside * (1 - beside) / weight));
	}
	return share;
}

// The cost of a sample blurs its place by about so much. So a sliver needs samples that its neighbours do not have.
static bool is_sliver(const struct sums *sums, const struct cuts *cuts, size_t i)
{
	const size_t *own = &cuts->bins[i];
	size_t width = own[1] - own[0];
	bool is_at_edge = !i || i + 1 == cuts->count;
	if (width > MAX_SLIVER_BINS && !(is_at_edge && (double)width <= sums->edge_bins))
		return false;
	size_t before = i ? own[-1] : 0, after = i + 1 < cuts->count ? own[2] : OVERLAY_BINS;
	double novel = 0;
	for (size_t label = 0; label < sums->label_count; label++) {
		double count = sum_of(sums, label, own[0], own[1]);
		novel += 2 * count > sum_of(sums, label, before, after) ? count : 0;
	}
	// The marks' own code leaves a few samples in the hole at an edge.
	double due = is_at_edge && width <= MAX_SLIVER_BINS ? sums->due_per_bin * (double)width : 0;
	return novel <= fmax(sum_of(sums, sums->label_count, own[0], own[1]), due) / 2;
}

// Dissolves the narrowest stretch that is explained; false if there is none.
static bool dissolve_one(const struct sums *sums, struct cuts *cuts)
{
	size_t *bins = cuts->bins;
	size_t dropped = 0, narrowest = OVERLAY_BINS;
	for (size_t i = 0; i < cuts->count; i++) {
		size_t *own = &bins[i];
		size_t width = own[1] - own[0];
		if (width >= narrowest)
			continue;
		double left = i ? explained_share(sums, own, own - 1, own - 1) : 0;
		double right = i + 1 < cuts->count ? explained_share(sums, own, own + 1, own + 1) : 0;
		bool is_blur = i && i + 1 < cuts->count && width <= MAX_BLUR_BINS &&
			       explained_share(sums, own, own - 1, own + 1) >= EXPLAINED_SHARE;
		if (is_blur || is_sliver(sums, cuts, i) || fmax(left, right) >= EXPLAINED_SHARE) {
			narrowest = width;
			dropped = i + 1 == cuts->count || (i && left >= right) ? i : i + 1;
		}
	}
	for (size_t i = dropped; dropped && i < cuts->count; i++)
		bins[i] = bins[i + 1];
	cuts->count -= dropped != 0;
	return dropped;
}

// Weighs every place for the boundary between two stretches by how well the two sides' rates then fit.
static struct phase place_boundary(const struct sums *sums, size_t *own)
{
	size_t from = own[-1], to = own[1];
	double nats[OVERLAY_BINS] = { 0 };
	for (size_t column = 0; column < sums->column_count; column++) {
		double one = rate_of(sums, column, from, *own), other = rate_of(sums, column, *own, to);
		double left = one + STRAY_SHARE * other, right = other + STRAY_SHARE * one;
		for (size_t at = from + 1; column != sums->label_count && left > 0 && at < to; at++)
			nats[at] += sum_of(sums, column, from, at) * log(left / right) -
				    (left - right) * (double)(at - from);
	}
	double most = -INFINITY, weight = 0, mean = 0, squares = 0;
	for (size_t at = from + 1; at < to; at++)
		most = fmax(most, nats[at]);
	for (size_t at = from + 1; at < to; at++) {
		double chance = exp(nats[at] - most);
		weight += chance;
		mean += chance * (double)at;
		squares += chance * (double)(at * at);
	}
	mean /= weight;
	*own = (size_t)lround(mean);
	double variance = fmax(squares / weight - mean * mean, 0) + 1.0 / 12;
	return (struct phase){ .from = mean / OVERLAY_BINS, .to = 1, .from_error = 2 * sqrt(variance) / OVERLAY_BINS };
}

void phases_find(const struct overlay *overlay, const struct code *code, phase_vec *phases)
{
	struct sums sums;
	sums_init(&sums, overlay, code);
	struct cuts cuts;
	find_likeliest(&sums, &cuts);
	while (dissolve_one(&sums, &cuts))
		continue;
	vec_push(phases, (struct phase){ .to = 1 });
	for (size_t i = 1; i < cuts.count; i++) {
		struct phase phase = place_boundary(&sums, &cuts.bins[i]);
		vec_last(phases)->to = phase.from;
		vec_push(phases, phase);
	}
	free(sums.cells);
}
