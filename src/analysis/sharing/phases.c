// Each step of time is a point whose coordinates are the roots of the shares that pairs of threads and data have in its
// transfers. Neighbours are joined, the most alike first, until each join would spread the points too far.
#include "analysis/sharing/phases.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

enum {
	MOST_STEPS = 128,
	MOST_PHASES = 8,
	AXES = 512,            // For pairs, and as many for data. Any more share them.
	FEWEST_TRANSFERS = 64, // A step with fewer says too little, and counts for less.
};

// A twentieth of the run is a phase if it has nothing in common with its neighbours.
static const double least_spread = 0.08;

struct stretch {
	size_t first_step;
	double weight;
	double sums[2 * AXES]; // Of its steps' points.
};

struct steps {
	int64_t from_ns, to_ns, length_ns;
	size_t count;
};

// No step is shorter than those that the recorder summed over.
static struct steps choose_steps(const struct flows *flows)
{
	struct steps steps = { .from_ns = INT64_MAX, .length_ns = 1 };
	vec_each(flow, &flows->all) {
		steps.from_ns = MIN(steps.from_ns, flow->from_ns);
		steps.to_ns = MAX(steps.to_ns, flow->to_ns);
		steps.length_ns = MAX(steps.length_ns, flow->to_ns - flow->from_ns);
	}
	if (!flows->all.count)
		return steps;
	int64_t last = (steps.to_ns - steps.from_ns - 1) / steps.length_ns;
	steps.length_ns *= last / MOST_STEPS + 1;
	steps.count = (size_t)((steps.to_ns - steps.from_ns - 1) / steps.length_ns) + 1;
	return steps;
}

static size_t step_of(const struct steps *steps, const struct line_transfers *flow)
{
	return (size_t)((flow->from_ns - steps->from_ns + (flow->to_ns - flow->from_ns) / 2) / steps->length_ns);
}

static struct cell step_start(const struct steps *steps, size_t step)
{
	return cell_integer(step < steps->count ? steps->from_ns + (int64_t)step * steps->length_ns : steps->to_ns);
}

// Returns how many steps have transfers, and puts those first.
static size_t make_points(const struct flows *flows, const struct steps *steps, struct stretch *stretches)
{
	struct map pairs = { 0 }, data = { 0 };
	vec_each(flow, &flows->all) {
		struct stretch *stretch = &stretches[step_of(steps, flow)];
		stretch->weight += flow_total(flow);
		stretch->sums[map_number(&pairs, MIN(flow->from, flow->to), MAX(flow->from, flow->to)) % AXES] +=
			flow_total(flow);
		stretch->sums[AXES + map_number(&data, datum_of(flows, flow->taker), 0) % AXES] += flow_total(flow);
	}
	size_t count = 0;
	for (size_t step = 0; step < steps->count; step++) {
		double total = stretches[step].weight;
		if (total <= 0)
			continue;
		struct stretch *point = &stretches[count++];
		point->first_step = step;
		point->weight = MIN(total / FEWEST_TRANSFERS, 1);
		for (size_t i = 0; i < COUNT_OF(point->sums); i++)
			point->sums[i] = point->weight * sqrt(stretches[step].sums[i] / total / 2);
	}
	map_deinit(&pairs);
	map_deinit(&data);
	return count;
}

// How much the sum of squared distances from the mean grows if the two are joined.
static double spread_of(const struct stretch *a, const struct stretch *b)
{
	double squares = 0;
	for (size_t i = 0; i < COUNT_OF(a->sums); i++) {
		double difference = a->sums[i] / a->weight - b->sums[i] / b->weight;
		squares += difference * difference;
	}
	return squares * a->weight * b->weight / (a->weight + b->weight);
}

static size_t join_alike(struct stretch *stretches, size_t count)
{
	double weight = 0;
	for (size_t i = 0; i < count; i++)
		weight += stretches[i].weight;
	for (; count > 1; count--) {
		size_t best = 0;
		double best_spread = INFINITY;
		for (size_t i = 0; i + 1 < count; i++) {
			double spread = spread_of(&stretches[i], &stretches[i + 1]);
			best = spread < best_spread ? i : best;
			best_spread = MIN(spread, best_spread);
		}
		if (count <= MOST_PHASES && best_spread > least_spread * MAX(weight, 4))
			break;
		struct stretch *kept = &stretches[best];
		kept->weight += kept[1].weight;
		for (size_t i = 0; i < COUNT_OF(kept->sums); i++)
			kept->sums[i] += kept[1].sums[i];
		memmove(kept + 1, kept + 2, (count - best - 2) * sizeof *kept);
	}
	return count;
}

static void add_phase(struct flows *flows, struct table *table, const struct steps *steps, size_t first, size_t end)
{
	struct flow_sums all = { 0 }, data = { 0 }, pairs = { 0 };
	vec_each(flow, &flows->all) {
		if (step_of(steps, flow) < first || step_of(steps, flow) >= end)
			continue;
		flow_sums_add(&all, 0, 0, flow);
		flow_sums_add(&data, datum_of(flows, flow->taker), 0, flow);
		flow_sums_add(&pairs, flow->from, flow->to, flow);
	}
	flow_sums_sort(&data);
	struct table *list = pairs_table(flows, &pairs);
	if (all.list.count && data.list.count && pairs.list.count)
		TABLE_ROW(table, step_start(steps, first), step_start(steps, end),
			  cell_count(sum_total(all.list.items)), cell_count(all.list.items->false_count),
			  cell_text(datum_label(flows, data.list.items->a)),
			  cell_text(string_set_format(&flows->texts, "%s to %s", flows->names[pairs.list.items->a],
						      flows->names[pairs.list.items->b])),
			  cell_table(list));
	else
		table_destroy(list);
	flow_sums_deinit(&all);
	flow_sums_deinit(&data);
	flow_sums_deinit(&pairs);
}

static void add_timeline(const struct flows *flows, const struct steps *steps, struct answer *answer)
{
	static const struct column columns[] = {
		{ "from_ns", "From", UNIT_NS },
		{ "to_ns", "To", UNIT_NS },
		{ "true_transfers", "True", UNIT_COUNT },
		{ "false_transfers", "False", UNIT_COUNT },
	};
	struct table *table = answer_add_table(answer, "timeline", columns, COUNT_OF(columns));
	double counts[MOST_STEPS][2] = { 0 };
	vec_each(flow, &flows->all)
		counts[step_of(steps, flow)][flow->is_false] += flow_total(flow);
	for (size_t i = 0; i < steps->count; i++)
		TABLE_ROW(table, step_start(steps, i), step_start(steps, i + 1), cell_count(counts[i][false]),
			  cell_count(counts[i][true]));
}

void sharing_phases_answer(struct flows *flows, struct answer *answer)
{
	static const struct column columns[] = {
		{ "from_ns", "From", UNIT_NS },
		{ "to_ns", "To", UNIT_NS },
		{ "transfers", "Transfers", UNIT_COUNT },
		{ "false_transfers", "False", UNIT_COUNT },
		{ "object", "Mostly", UNIT_TEXT },
		{ "pair", "Busiest pair", UNIT_TEXT },
		{ "pairs", NULL, UNIT_TABLE },
	};
	struct table *table = answer_add_table(answer, "phases", columns, COUNT_OF(columns));
	struct steps steps = choose_steps(flows);
	struct stretch *stretches = must_calloc(steps.count, sizeof *stretches);
	size_t count = join_alike(stretches, make_points(flows, &steps, stretches));
	for (size_t i = 0; i < count; i++)
		add_phase(flows, table, &steps, stretches[i].first_step,
			  i + 1 < count ? stretches[i + 1].first_step : steps.count);
	add_timeline(flows, &steps, answer);
	free(stretches);
}
