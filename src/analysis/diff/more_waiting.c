// Suspects for waits that are new or longer and that no recorded thread ends: the critical path has already followed
// the others back to their cause.
#include "analysis/diff/noise.h"
#include "analysis/diff/split.h"
#include "analysis/diff/suspects.h"

#include <math.h>
#include <string.h>

// One kind of wait, in one function, called from one other.
struct wait_site {
	struct cost costs[SIDE_COUNT];
	uint32_t node; // The one with most time on the bad side.
	uint32_t caller;
};

typedef VEC(struct wait_site) site_vec;

// What it takes to believe in a change, by the kind of wait, since only a sleep's length is the program's own choice:
// a ratio of the time, a lower one if there are more waits too, another if several runs a side agree, and a share of
// the run. A wait whose cause is out of sight is likely a victim, and has less weight.
static const struct {
	double ratio, ratio_of_more, ratio_of_several, share, weight;
} standards[] = {
	[USE_SLEEP] = { 1.1, 1.1, 1.1, 0, 1 },        [USE_FILE] = { 4, 1.5, 1.5, 0.15, 1 },
	[USE_PEER] = { 2.5, 1.5, 1.2, 0.1, 1 },       [USE_HAND_OVER] = { INFINITY, 4, INFINITY, 0.15, 0.3 },
	[USE_HIDDEN] = { 4, 4, INFINITY, 0.25, 0.3 },
};

enum {
	SEVERAL_RUNS = 3
};

static uint32_t caller_of(const struct call_tree *tree, uint32_t node)
{
	return tree->nodes.items[node_caller(tree, tree->nodes.items[node].owner)].routine;
}

static site_vec list_sites(const struct comparison *comparison)
{
	const struct call_tree *tree = &comparison->tree;
	const struct cost *bad = comparison->costs[SIDE_BAD].items;
	struct map numbers = { 0 };
	site_vec sites = { 0 };
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		if (tree->nodes.items[node].use == USE_WORK)
			continue;
		uint32_t caller = caller_of(tree, node);
		uint32_t number = map_number(&numbers, map_pair(tree->nodes.items[node].cell, caller),
					     tree->nodes.items[node].use);
		if (number > sites.count)
			vec_push(&sites, (struct wait_site){ .node = node, .caller = caller });
		struct wait_site *site = &sites.items[number - 1];
		site->node = bad[node].time_ns > bad[site->node].time_ns ? node : site->node;
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			site->costs[side].time_ns += comparison->costs[side].items[node].time_ns;
			site->costs[side].path_ns += comparison->costs[side].items[node].path_ns;
			site->costs[side].count += comparison->costs[side].items[node].count;
		}
	}
	map_deinit(&numbers);
	return sites;
}

struct site_in_tree {
	const struct call_tree *tree;
	const struct wait_site *site;
};

static double site_ns(const struct digest *run, const void *context)
{
	const struct site_in_tree *in = context;
	const struct node *nodes = in->tree->nodes.items;
	double sum_ns = 0;
	for (uint32_t node = 1; node < run->costs.count; node++)
		if (nodes[node].cell == nodes[in->site->node].cell && caller_of(in->tree, node) == in->site->caller)
			sum_ns += run->costs.items[node].time_ns;
	return sum_ns;
}

static bool has_grown(const struct comparison *comparison, const struct wait_site *site, double delta_ns)
{
	const struct cost *good = &site->costs[SIDE_GOOD];
	const struct cost *bad = &site->costs[SIDE_BAD];
	enum use use = comparison->tree.nodes.items[site->node].use;
	double ratio = bad->time_ns / (good->time_ns + 1);
	double count_ratio = bad->count / fmax(good->count, 0.5);
	double speed = fmax(comparison->speed, 1);
	if (delta_ns < fmax(comparison_least_ns(comparison), standards[use].share * comparison->wall_ns[SIDE_GOOD]))
		return false;
	if (pow(bad->time_ns - good->time_ns, 2) <
	    9 * noise_between_runs(comparison, site_ns, &(struct site_in_tree){ &comparison->tree, site }))
		return false;
	if (MIN(comparison->runs[SIDE_GOOD].count, comparison->runs[SIDE_BAD].count) >= SEVERAL_RUNS &&
	    ratio > speed * standards[use].ratio_of_several)
		return true;
	if (use != USE_SLEEP)
		return ratio >
		       speed * (count_ratio > 1.5 * speed ? standards[use].ratio_of_more : standards[use].ratio);
	// A sleep that kept step with all the work shows a slower clock. Naps of the same length that fill a longer run
	// are a heartbeat.
	if (fabs(log(ratio / speed)) < 0.05)
		return false;
	return ratio > standards[use].ratio * (ratio > 1.1 * count_ratio ? 1 : 1.3 * speed);
}

// Whether the function waits like this for another caller too, and no longer than it did. Then it is a mere helper.
static bool serves_others(const struct call_tree *tree, const site_vec *sites, const struct wait_site *site)
{
	vec_each(other, sites)
		if (other != site && tree->nodes.items[other->node].cell == tree->nodes.items[site->node].cell &&
		    other->costs[SIDE_GOOD].count > 0 &&
		    other->costs[SIDE_BAD].time_ns < 1.2 * other->costs[SIDE_GOOD].time_ns)
			return true;
	return false;
}

static const char *reason_for(struct inquiry *inquiry, const struct wait_site *site)
{
	const struct cost *good = &site->costs[SIDE_GOOD];
	const struct cost *bad = &site->costs[SIDE_BAD];
	const struct call_tree *tree = &inquiry->comparison->tree;
	const char *what = node_routine(tree, site->node)->name;
	const char *reason =
		string_set_format(&inquiry->texts, "%s wait: %.*s for %s", good->time_ns > 0 ? "longer" : "new",
				  (int)strlen(what) - 2, what + 1, inquiry_times(inquiry, bad->time_ns, good->time_ns));
	if (bad->count > 1.5 * good->count && bad->count >= 2)
		reason = string_set_format(&inquiry->texts, "%s; the waits number %s", reason,
					   inquiry_counts(inquiry, bad->count, good->count));
	return reason;
}

// A program that only waits, such as sleep, is not at fault for it: whoever started it is.
static void implicate_launcher(struct inquiry *inquiry, const struct suspect *suspect)
{
	const struct call_tree *tree = &inquiry->comparison->tree;
	uint32_t node = tree->nodes.items[suspect->node].program;
	for (int up = 0; node && up < 3; up++) {
		const char *child = node_routine(tree, node)->name;
		node = node_caller(tree, node);
		uint32_t routine = inquiry_nameable(inquiry, tree->nodes.items[node].routine, node);
		if (tree->routines.items[routine].is_named)
			inquiry_implicate(inquiry, suspect, routine, 0.6 - 0.1 * up,
					  string_set_format(&inquiry->texts, "starts %s, which waits longer", child));
		node = tree->nodes.items[node].program;
	}
}

void find_wait_suspects(struct inquiry *inquiry)
{
	const struct comparison *comparison = inquiry->comparison;
	const struct call_tree *tree = &comparison->tree;
	site_vec sites = list_sites(comparison);
	vec_each(site, &sites) {
		const struct cost *good = &site->costs[SIDE_GOOD];
		const struct cost *bad = &site->costs[SIDE_BAD];
		double delta_ns = (bad->time_ns - good->time_ns) * cost_exposure(*bad);
		if (!has_grown(comparison, site, delta_ns))
			continue;
		struct suspect suspect = { .routine =
						   inquiry_nameable(inquiry, node_owner(tree, site->node), site->node),
					   .node = site->node,
					   .fault = FAULT_WAIT,
					   .delta_ns = delta_ns,
					   .weight = standards[tree->nodes.items[site->node].use].weight,
					   .reason = reason_for(inquiry, site) };
		inquiry_accuse(inquiry, suspect);
		const struct routine *caller = &tree->routines.items[site->caller];
		bool is_helper = serves_others(tree, &sites, site);
		if (caller->is_named && (is_helper || (good->count == 0 && !caller->is_entry)))
			inquiry_implicate(inquiry, &suspect, site->caller, is_helper ? 1.1 : 0.7,
					  string_set_format(&inquiry->texts, "%s, through %s", suspect.reason,
							    inquiry_name(inquiry, suspect.routine)));
		implicate_launcher(inquiry, &suspect);
	}
	vec_deinit(&sites);
}
