// Suspects for work that grew: the function that does it, or the one that has it done more often.
#include "analysis/diff/split.h"
#include "analysis/diff/suspects.h"
#include "base/memory.h"

#include <math.h>

// A function that is gathered under a suspect is named too, from this share of its growth.
#define NOTABLE_SHARE 0.3

static double growth_ns(const struct comparison *comparison, uint32_t node)
{
	return comparison->costs[SIDE_BAD].items[node].time_ns -
	       comparison->speed * comparison->costs[SIDE_GOOD].items[node].time_ns;
}

// What the path gained in spinning, in blocks without a known waker and in the kernel: work that seems to lie off the
// path, or to be small, may be what is behind it.
static double hidden_growth_ns(const struct comparison *comparison)
{
	const struct call_tree *tree = &comparison->tree;
	double sum_ns = 0;
	for (uint32_t node = 1; node < tree->nodes.count; node++)
		if (tree->nodes.items[node].use == USE_HIDDEN)
			sum_ns += comparison->costs[SIDE_BAD].items[node].path_ns -
				  comparison->speed * comparison->costs[SIDE_GOOD].items[node].path_ns;
	return fmax(sum_ns, 0);
}

// Whether the caller's other work grew much as the callee's did. Then its loop runs more often, and the callee is only
// called more.
static bool grew_along(const struct comparison *comparison, const struct work_change *change, uint32_t caller)
{
	const struct call_tree *tree = &comparison->tree;
	bool *others = nodes_create(comparison);
	tree_mark_beneath(tree, caller, others);
	double through_ns = 0;
	double all_ns = 0;
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		all_ns += change->nodes[node] ? growth_ns(comparison, node) : 0;
		through_ns += change->nodes[node] && others[node] ? growth_ns(comparison, node) : 0;
		others[node] &= !change->nodes[node] && tree->nodes.items[node].use == USE_WORK &&
				!node_routine(tree, node)->is_placeholder;
	}
	double period_ns = comparison->period_ns;
	double found = nodes_cost(&comparison->costs[SIDE_BAD], others).time_ns / period_ns;
	double due = comparison->speed * nodes_cost(&comparison->costs[SIDE_GOOD], others).time_ns / period_ns;
	double ratio =
		change->costs[SIDE_BAD].time_ns / (comparison->speed * change->costs[SIDE_GOOD].time_ns + period_ns);
	free(others);
	return through_ns > 0.7 * all_ns && sqrt(found) - sqrt(due) > 2 && found > fmax(sqrt(ratio), 1.5) * due;
}

static void implicate_callees(struct inquiry *inquiry, const struct work_change *change, const struct suspect *suspect)
{
	const struct comparison *comparison = inquiry->comparison;
	const struct call_tree *tree = &comparison->tree;
	double *owned_ns = must_calloc(tree->routines.count, sizeof *owned_ns);
	double all_ns = 0;
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		double node_ns = change->nodes[node] ? growth_ns(comparison, node) : 0;
		owned_ns[inquiry_nameable(inquiry, node_owner(tree, node), node)] += node_ns;
		all_ns += node_ns;
	}
	for (uint32_t routine = 1; routine < tree->routines.count; routine++) {
		if (all_ns <= 0 || owned_ns[routine] < NOTABLE_SHARE * all_ns)
			continue;
		struct suspect part = *suspect;
		part.delta_ns *= fmin(owned_ns[routine] / all_ns, 1);
		part.rest_ns = suspect->delta_ns - part.delta_ns;
		inquiry_implicate(inquiry, &part, routine, 0.7,
				  string_set_format(&inquiry->texts, "does %.0f%% of the extra work of %s",
						    100 * fmin(owned_ns[routine] / all_ns, 1),
						    inquiry_name(inquiry, suspect->routine)));
	}
	free(owned_ns);
}

static void implicate_caller(struct inquiry *inquiry, const struct work_change *change, const struct suspect *suspect)
{
	const struct comparison *comparison = inquiry->comparison;
	const struct call_tree *tree = &comparison->tree;
	uint32_t top = change->heaviest;
	while (top && tree->nodes.items[top].routine != suspect->routine)
		top = tree->nodes.items[top].parent;
	uint32_t caller = tree->nodes.items[node_caller(tree, top)].routine;
	const struct routine *routine = &tree->routines.items[caller];
	const char *name = inquiry_name(inquiry, suspect->routine);
	if (!routine->is_named)
		return;
	if (!routine->is_entry && !routine->is_program && grew_along(comparison, change, caller))
		inquiry_implicate(inquiry, suspect, caller, 1.1,
				  string_set_format(&inquiry->texts, "calls %s, which does %s; its own work grew along",
						    name, suspect->reason));
	else if (change->costs[SIDE_GOOD].time_ns < 0.1 * change->costs[SIDE_BAD].time_ns)
		inquiry_implicate(
			inquiry, suspect, caller, 0.5,
			string_set_format(&inquiry->texts, "%s %s",
					  tree->routines.items[suspect->routine].is_program ? "starts" : "calls",
					  name));
}

static const char *reason_for(struct inquiry *inquiry, const struct work_change *change)
{
	const struct cost *good = &change->costs[SIDE_GOOD];
	const struct cost *bad = &change->costs[SIDE_BAD];
	const struct call_tree *tree = &inquiry->comparison->tree;
	const char *reason = string_set_format(&inquiry->texts, "more work: on a core for %s",
					       inquiry_times(inquiry, bad->time_ns, good->time_ns));
	uint32_t program = tree->nodes.items[change->heaviest].program;
	if (program && !tree->routines.items[inquiry_nameable(inquiry, change->routine, change->heaviest)].is_program)
		reason = string_set_format(&inquiry->texts, "%s, in the process %s", reason,
					   node_routine(tree, program)->name);
	if (bad->count >= 20 && bad->count > 1.5 * good->count)
		reason = string_set_format(&inquiry->texts, "%s; its calls for I/O and locks number %s", reason,
					   inquiry_counts(inquiry, bad->count, good->count));
	return reason;
}

// Parts of one function that were found one by one are one change.
static void merge_changes(struct inquiry *inquiry)
{
	struct work_changes *changes = &inquiry->changes;
	size_t kept = 0;
	vec_each(change, &changes->sure) {
		change->routine = inquiry_nameable(inquiry, change->routine, change->heaviest);
		struct work_change *same = changes->sure.items;
		while (same < changes->sure.items + kept &&
		       (same->routine != change->routine || same->slow != change->slow))
			same++;
		if (same == changes->sure.items + kept) {
			changes->sure.items[kept++] = *change;
			continue;
		}
		for (size_t node = 0; node < inquiry->comparison->tree.nodes.count; node++)
			same->nodes[node] |= change->nodes[node];
		for (enum side side = 0; side < SIDE_COUNT; side++)
			same->costs[side] = nodes_cost(&inquiry->comparison->costs[side], same->nodes);
		free(change->nodes);
	}
	changes->sure.count = kept;
}

void find_work_suspects(struct inquiry *inquiry)
{
	const struct comparison *comparison = inquiry->comparison;
	double hidden_ns = hidden_growth_ns(comparison);
	merge_changes(inquiry);
	vec_each(change, &inquiry->changes.sure) {
		if (change->slow != SIDE_BAD)
			continue;
		double excess_ns =
			fmax(change->costs[SIDE_BAD].time_ns - comparison->speed * change->costs[SIDE_GOOD].time_ns, 0);
		double seen_ns = excess_ns * cost_exposure(change->costs[SIDE_BAD]);
		double unseen_ns = fmin(excess_ns - seen_ns, hidden_ns);
		hidden_ns -= unseen_ns;
		struct suspect suspect = { .routine = change->routine,
					   .node = change->heaviest,
					   .fault = FAULT_WORK,
					   .delta_ns = seen_ns + unseen_ns,
					   // Time in the kernel is mostly some function's doing, if any grew.
					   .weight = comparison->tree.routines.items[change->routine].is_placeholder
							     ? 0.1
							     : 1,
					   .reason = reason_for(inquiry, change) };
		inquiry_accuse(inquiry, suspect);
		implicate_caller(inquiry, change, &suspect);
		implicate_callees(inquiry, change, &suspect);
	}
}
