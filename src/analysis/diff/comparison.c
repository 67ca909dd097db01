#include "analysis/diff/comparison.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

#define LEAST_SHARE 0.03

enum {
	MAX_HELPERS = 8,
	EXACT_GRAINS = 2000
};

// What the command line says after the program's name.
static const char *command_arguments(const struct model *model)
{
	return model->command ? model->command + strcspn(model->command, " ") : "";
}

// Arguments that differ within a side, such as a temporary file's name, are not what sets the sides apart.
static bool have_other_arguments(const struct sides *sides)
{
	for (enum side side = 0; side < SIDE_COUNT; side++)
		for (size_t i = 1; i < sides->counts[side]; i++)
			if (strcmp(command_arguments(sides->models[side][i]),
				   command_arguments(sides->models[side][0])) != 0)
				return false;
	return strcmp(command_arguments(sides->models[SIDE_GOOD][0]), command_arguments(sides->models[SIDE_BAD][0])) !=
	       0;
}

static bool has_run_before(const struct sides *sides, enum side side)
{
	for (size_t i = 0; i < sides->counts[side]; i++)
		for (size_t j = 0; j < sides->counts[!side]; j++)
			if (sides->models[side][i]->unix_time < sides->models[!side][j]->unix_time)
				return true;
	return false;
}

// The least time that the trace can tell.
static double grain_ns(const struct model *model)
{
	return model->origin.is_exact ? (double)(model->to_ns - model->from_ns) / EXACT_GRAINS
				      : (double)model->period_ns;
}

static void take_means(struct comparison *comparison, enum side side)
{
	const struct call_tree *tree = &comparison->tree;
	double share = 1 / (double)comparison->runs[side].count;
	vec_extend(&comparison->costs[side], tree->nodes.count);
	vec_each(run, &comparison->runs[side]) {
		vec_extend(&run->costs, tree->nodes.count);
		for (size_t node = 0; node < tree->nodes.count; node++) {
			const struct cost *cost = &run->costs.items[node];
			struct cost *mean = &comparison->costs[side].items[node];
			mean->time_ns += share * cost->time_ns;
			mean->sampled_ns += share * cost->sampled_ns;
			mean->path_ns += share * cost->path_ns;
			mean->count += share * cost->count;
			comparison->ran_ns[side] += tree->nodes.items[node].use == USE_WORK ? share * cost->time_ns : 0;
		}
		comparison->wall_ns[side] += share * (double)(run->model->to_ns - run->model->from_ns);
		comparison->disturbed_ns[side] += share * run->disturbed_ns;
		comparison->period_ns = fmax(comparison->period_ns, grain_ns(run->model));
	}
}

void comparison_init(struct comparison *comparison, const struct sides *sides)
{
	*comparison = (struct comparison){ .speed = 1, .period_ns = 1 };
	tree_init(&comparison->tree);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		for (size_t i = 0; i < sides->counts[side]; i++)
			match_add(&comparison->tree.match, sides->models[side][i]);
	// The bad side comes first, so that names and lines are those of its build.
	for (enum side side = SIDE_COUNT; side--;) {
		vec_extend(&comparison->runs[side], sides->counts[side]);
		for (size_t i = 0; i < sides->counts[side]; i++)
			digest_init(&comparison->runs[side].items[i], &comparison->tree, sides->models[side][i]);
	}
	take_means(comparison, SIDE_GOOD);
	take_means(comparison, SIDE_BAD);
	comparison->is_rebuilt = comparison->tree.match.rebuilt.count > 0;
	comparison->has_other_arguments = have_other_arguments(sides);
	comparison->is_interleaved = has_run_before(sides, SIDE_GOOD) && has_run_before(sides, SIDE_BAD);
	comparison->is_changed = nodes_create(comparison);
	comparison->exposed_ns = must_calloc(comparison->tree.nodes.count, sizeof *comparison->exposed_ns);
}

void comparison_deinit(struct comparison *comparison)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		vec_each(run, &comparison->runs[side])
			digest_deinit(run);
		vec_deinit(&comparison->runs[side]);
		vec_deinit(&comparison->costs[side]);
	}
	tree_deinit(&comparison->tree);
	free(comparison->is_changed);
	free(comparison->exposed_ns);
}

const struct digest *comparison_typical(const struct comparison *comparison, enum side side)
{
	const struct digest *typical = comparison->runs[side].items;
	int64_t least_ns = INT64_MAX;
	vec_each(run, &comparison->runs[side]) {
		int64_t distance_ns = 0;
		vec_each(other, &comparison->runs[side])
			distance_ns += llabs(run->model->to_ns - run->model->from_ns -
					     (other->model->to_ns - other->model->from_ns)) /
				       (int64_t)comparison->runs[side].count;
		if (distance_ns < least_ns) {
			typical = run;
			least_ns = distance_ns;
		}
	}
	return typical;
}

bool *nodes_create(const struct comparison *comparison)
{
	return must_calloc(comparison->tree.nodes.count, sizeof(bool));
}

struct cost nodes_cost(const cost_vec *costs, const bool *nodes)
{
	struct cost sum = { 0 };
	for (size_t node = 0; node < costs->count; node++) {
		if (!nodes[node])
			continue;
		sum.time_ns += costs->items[node].time_ns;
		sum.sampled_ns += costs->items[node].sampled_ns;
		sum.path_ns += costs->items[node].path_ns;
		sum.count += costs->items[node].count;
	}
	return sum;
}

static bool is_helper(const struct comparison *comparison, uint32_t node)
{
	const struct call_tree *tree = &comparison->tree;
	const struct node *nodes = tree->nodes.items;
	uint32_t caller = node_caller(tree, node);
	double all_ns = 0;
	double own_ns = 0;
	for (uint32_t other = 1; other < tree->nodes.count; other++) {
		if (node_owner(tree, other) != nodes[node].routine)
			continue;
		double time_ns = comparison->costs[SIDE_BAD].items[other].time_ns;
		all_ns += time_ns;
		own_ns += nodes[node_caller(tree, nodes[other].owner)].routine == nodes[caller].routine ? time_ns : 0;
	}
	return node_routine(tree, caller)->is_named && !node_routine(tree, caller)->is_entry && own_ns < 0.75 * all_ns;
}

uint32_t comparison_past_helpers(const struct comparison *comparison, uint32_t node)
{
	for (int steps = 0; steps < MAX_HELPERS && node && is_helper(comparison, node); steps++)
		node = node_caller(&comparison->tree, node);
	return node;
}

double comparison_least_ns(const struct comparison *comparison)
{
	return fmax(LEAST_SHARE * comparison->wall_ns[SIDE_GOOD], 2 * comparison->period_ns);
}
