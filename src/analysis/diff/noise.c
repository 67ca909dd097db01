#include "analysis/diff/noise.h"

#include "base/duration.h"
#include "base/memory.h"

#include <math.h>

// Kinds of machine. Between two runs the logarithm of all work's time has the standard deviation `speed`, and that of
// one function's, beyond it, `spread`. The last is a shared virtual machine.
static const struct machine {
	double chance, speed, spread;
} machines[] = { { 0.15, 0.01, 0.01 }, { 0.2, 0.05, 0.04 }, { 0.65, 0.33, 0.13 } };

enum {
	MAX_WITNESSES = 48,
	HALF_GRID = 40
};

// Of a machine's drift, this much lasts through all the runs of one side, and so averages out only if the sides
// take turns.
#define LASTING_DRIFT 0.35
// A witness may have changed too, and then by any ratio of a wide range; more often it grew.
#define GREW_DENSITY 0.05
#define SHRANK_DENSITY 0.015
// Work that stays on a core for longer than this at a time meets another speed than its witnesses do.
#define DRIFT_NS (20.0 * MILLISECOND_NS)

struct witness {
	double time_ns[SIDE_COUNT];
	double whole_ns, stretches; // Of its whole cell, summed over all runs.
	double change, variance;    // In logarithms.
};

typedef VEC(struct witness) witness_vec;

static int compare_witnesses(const void *left, const void *right)
{
	const struct witness *a = left;
	const struct witness *b = right;
	return COMPARE(b->time_ns[0] + b->time_ns[1], a->time_ns[0] + a->time_ns[1]);
}

static void sum_cells(const struct comparison *comparison, const bool *nodes, enum side side, witness_vec *cells)
{
	const struct call_tree *tree = &comparison->tree;
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		if (tree->nodes.items[node].use != USE_WORK || node_routine(tree, node)->is_placeholder)
			continue;
		struct witness *cell = &cells->items[tree->nodes.items[node].cell];
		double time_ns = comparison->costs[side].items[node].time_ns;
		cell->whole_ns += time_ns * (double)comparison->runs[side].count;
		cell->time_ns[side] += nodes[node] || comparison->is_changed[node] ? 0 : time_ns;
	}
	vec_each(run, &comparison->runs[side]) {
		map_each(entry, &run->crossings) {
			uint32_t cell = tree->nodes.items[entry->b].cell;
			cells->items[cell].stretches +=
				cell != tree->nodes.items[entry->a].cell ? (double)entry->value : 0;
		}
	}
}

// The largest cells, and all the others as one.
static witness_vec call_witnesses(const struct comparison *comparison, const bool *nodes, enum side slow)
{
	witness_vec cells = { 0 };
	vec_extend(&cells, MAX(comparison->tree.cell_numbers.count + 1, 1));
	sum_cells(comparison, nodes, SIDE_GOOD, &cells);
	sum_cells(comparison, nodes, SIDE_BAD, &cells);
	vec_sort(&cells, compare_witnesses);
	double period_ns = comparison->period_ns;
	size_t large = 0;
	while (large + 1 < MIN(cells.count, MAX_WITNESSES) &&
	       cells.items[large].time_ns[0] + cells.items[large].time_ns[1] >= 16 * period_ns)
		large++;
	struct witness *rest = &cells.items[large];
	for (const struct witness *cell = rest + 1; cell < cells.items + cells.count; cell++) {
		rest->time_ns[0] += cell->time_ns[0];
		rest->time_ns[1] += cell->time_ns[1];
	}
	rest->whole_ns = 0;
	cells.count = large + (rest->time_ns[0] + rest->time_ns[1] > 0);
	vec_each(cell, &cells) {
		// Samples come like clockwork, so it is the ends of the stretches that add chance.
		double roughness =
			cell->whole_ns > 0 ? CLAMP(cell->stretches * period_ns / cell->whole_ns, 0.01, 1) : 1;
		cell->change = log((cell->time_ns[slow] + period_ns) / (cell->time_ns[!slow] + period_ns));
		for (enum side side = 0; side < SIDE_COUNT; side++)
			cell->variance += roughness * period_ns / (cell->time_ns[side] + period_ns) /
					  (double)comparison->runs[side].count;
	}
	return cells;
}

// The accused work, on each side.
struct accused {
	double time_ns[SIDE_COUNT];
	double root_variance[SIDE_COUNT]; // Of the square root of the time, from sampling.
	double stretch_ns;                // How long it stays on a core at a time.
	double seen_variance;             // Of the time, between runs.
};

struct accusation {
	const struct comparison *comparison;
	const bool *nodes;
};

static double run_work_ns(const struct comparison *comparison, const struct digest *run)
{
	double ran_ns = 1;
	for (size_t node = 0; node < run->costs.count; node++)
		ran_ns += comparison->tree.nodes.items[node].use == USE_WORK ? run->costs.items[node].time_ns : 0;
	return ran_ns;
}

// At the mean speed of the run's side.
static double steadied_ns(const struct digest *run, const void *context)
{
	const struct accusation *accusation = context;
	const struct comparison *comparison = accusation->comparison;
	enum side side = SIDE_GOOD;
	vec_each(bad, &comparison->runs[SIDE_BAD])
		side = bad == run ? SIDE_BAD : side;
	return nodes_cost(&run->costs, accusation->nodes).time_ns * comparison->ran_ns[side] /
	       run_work_ns(comparison, run);
}

static struct accused describe(const struct comparison *comparison, const bool *nodes)
{
	struct accused accused = { .seen_variance = noise_between_runs(comparison, steadied_ns,
								       &(struct accusation){ comparison, nodes }) };
	double period_ns = comparison->period_ns;
	double all_stretches = 0;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		double runs = (double)comparison->runs[side].count;
		double stretches = 1;
		double stolen_ns = 0;
		vec_each(run, &comparison->runs[side]) {
			stolen_ns += (double)run->model->interference.stolen_ns / runs;
			map_each(entry, &run->crossings)
				stretches += !nodes[entry->a] && nodes[entry->b] ? (double)entry->value / runs : 0;
		}
		double blind_ns = 0;
		for (uint32_t node = 0; node < comparison->tree.nodes.count; node++)
			if (nodes[node] && node_routine(&comparison->tree, node)->is_placeholder)
				blind_ns += comparison->costs[side].items[node].time_ns;
		struct cost cost = nodes_cost(&comparison->costs[side], nodes);
		double time_ns = accused.time_ns[side] = cost.time_ns;
		double stretched_ns = fmax(time_ns - blind_ns - cost.sampled_ns, 0);
		// Time without samples is a remainder, and the hypervisor's ends up in it.
		double variance = stretches * period_ns * period_ns + 4 * blind_ns * period_ns +
				  pow(fmin(stolen_ns, blind_ns), 2) + pow(0.15 * blind_ns, 2) +
				  pow(0.5 * stretched_ns, 2);
		accused.root_variance[side] = variance / runs / (4 * (time_ns + period_ns));
		all_stretches += stretches;
	}
	accused.stretch_ns = (accused.time_ns[SIDE_GOOD] + accused.time_ns[SIDE_BAD]) / all_stretches;
	return accused;
}

static double density(double deviation, double variance)
{
	return exp(-deviation * deviation / (2 * variance)) / sqrt(2 * M_PI * variance);
}

// The logarithm of the likelihood of the spread among each side's own runs.
static double fit_of_repeats(const struct comparison *comparison, const struct machine *machine)
{
	double fit = 0;
	double variance = (1 - LASTING_DRIFT) * machine->speed * machine->speed / 2;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		vec_each(run, &comparison->runs[side])
			fit -= pow(log(run_work_ns(comparison, run) / (comparison->ran_ns[side] + 1)), 2) /
			       (2 * variance);
		fit -= (double)(comparison->runs[side].count - 1) * log(variance) / 2;
	}
	return fit;
}

// In square roots, in which counts have a steady variance and work that is new has a finite ratio.
static double tail(const struct accused *accused, enum side slow, double speed, double spread_variance)
{
	double found = sqrt(accused->time_ns[slow]);
	double due = sqrt(speed * accused->time_ns[!slow]);
	double variance = accused->root_variance[slow] + speed * accused->root_variance[!slow] +
			  spread_variance * found * due / 4;
	variance = fmax(variance, accused->seen_variance / pow(found + due + 1, 2));
	return erfc((found - due) / sqrt(2 * variance)) / 2;
}

// The share of all work that the largest of the accused cells has.
static double dominance(const struct comparison *comparison, const bool *nodes, enum side side)
{
	const struct call_tree *tree = &comparison->tree;
	double *cell_ns = must_calloc(tree->cell_numbers.count + 1, sizeof *cell_ns);
	double most_ns = 0;
	for (uint32_t node = 1; node < tree->nodes.count; node++)
		if (nodes[node])
			most_ns = fmax(most_ns, cell_ns[tree->nodes.items[node].cell] +=
						comparison->costs[side].items[node].time_ns);
	free(cell_ns);
	return most_ns / (comparison->ran_ns[side] + 1);
}

struct hearing noise_hear(const struct comparison *comparison, const bool *nodes, enum side slow)
{
	witness_vec witnesses = call_witnesses(comparison, nodes, slow);
	struct accused accused = describe(comparison, nodes);
	double averaged = (1 / (double)comparison->runs[0].count + 1 / (double)comparison->runs[1].count) / 2;
	double drift = comparison->is_interleaved ? averaged : LASTING_DRIFT + (1 - LASTING_DRIFT) * averaged;
	double apart = 1 + accused.stretch_ns / (accused.stretch_ns + DRIFT_NS);
	// A function that is nearly all the work cannot drift away from it.
	apart *= CLAMP(5 * (1 - dominance(comparison, nodes, !slow)), 0.1, 1);
	// Sums over the kinds of machine and their speeds, scaled by the best fit so far.
	double best_fit = -INFINITY;
	double weights = 0;
	struct hearing sums = { 0 };
	for (const struct machine *machine = machines; machine < machines + COUNT_OF(machines); machine++) {
		double spread_variance = drift * machine->spread * machine->spread;
		double machine_fit = log(machine->chance) + fit_of_repeats(comparison, machine);
		for (int i = -HALF_GRID; i <= HALF_GRID; i++) {
			double deviations = 4.0 * i / HALF_GRID;
			double change = deviations * machine->speed * sqrt(drift);
			double fit = machine_fit - deviations * deviations / 2;
			vec_each(witness, &witnesses)
				fit += log(density(witness->change - change, witness->variance + spread_variance) +
					   (witness->change > change ? GREW_DENSITY : SHRANK_DENSITY));
			double kept = exp(fmin(best_fit - fit, 0));
			double weight = exp(fmin(fit - best_fit, 0));
			best_fit = fmax(best_fit, fit);
			weights = kept * weights + weight;
			sums.speed = kept * sums.speed + weight * change;
			sums.chance = kept * sums.chance +
				      weight * tail(&accused, slow, exp(change), apart * apart * spread_variance);
		}
	}
	vec_deinit(&witnesses);
	return (struct hearing){ sums.chance / weights, exp(sums.speed / weights) };
}

double noise_between_runs(const struct comparison *comparison,
			  double (*figure)(const struct digest *run, const void *context), const void *context)
{
	double variance = 0;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		double count = 0;
		double mean = 0;
		double squares = 0;
		for (size_t i = 0; comparison->runs[side].count > 1 && i < comparison->runs[side].count; i++) {
			double value = figure(&comparison->runs[side].items[i], context);
			double step = value - mean;
			mean += step / ++count;
			squares += step * (value - mean);
		}
		variance += count > 1 ? squares / (count - 1) / count : 0;
	}
	return variance;
}
