#include "analysis/diff/suspects.h"

#include "analysis/diff/split.h"
#include "table/render.h"

#include <math.h>

#define PLAIN_SHARE 0.15
#define DOUBTED_SHARE 0.1

const char *fault_name(enum fault fault)
{
	static const char *const names[] = { "work", "wait", "lock", "parallelism", "value" };
	return names[fault];
}

const char *inquiry_times(struct inquiry *inquiry, double bad_ns, double good_ns)
{
	return string_set_format(&inquiry->texts, "%s, was %s", number_text(UNIT_NS, cell_time(bad_ns)).text,
				 good_ns > 0 ? number_text(UNIT_NS, cell_time(good_ns)).text : "none");
}

const char *inquiry_counts(struct inquiry *inquiry, double bad, double good)
{
	return string_set_format(&inquiry->texts, "%s, was %s", number_text(UNIT_COUNT, cell_time(bad)).text,
				 number_text(UNIT_COUNT, cell_time(good)).text);
}

uint32_t inquiry_nameable(const struct inquiry *inquiry, uint32_t routine, uint32_t node)
{
	const struct call_tree *tree = &inquiry->comparison->tree;
	uint32_t program = tree->nodes.items[node].program;
	return program && !tree->routines.items[routine].is_named ? tree->nodes.items[program].routine : routine;
}

void inquiry_implicate(struct inquiry *inquiry, const struct suspect *suspect, uint32_t routine, double weight,
		       const char *reason)
{
	struct suspect other = *suspect;
	other.routine = routine;
	other.weight *= weight;
	other.reason = reason;
	if (routine && routine != suspect->routine)
		vec_push(&inquiry->suspects, other);
}

void inquiry_accuse(struct inquiry *inquiry, struct suspect suspect)
{
	const struct call_tree *tree = &inquiry->comparison->tree;
	struct hold_up hold_up = holders_hold_up(&inquiry->holders, inquiry->comparison, suspect.node);
	if (hold_up.growth_ns > 0.25 * suspect.delta_ns && suspect.delta_ns > 0) {
		const char *waits = inquiry_times(inquiry, hold_up.wait_ns[SIDE_BAD], hold_up.wait_ns[SIDE_GOOD]);
		suspect.fault = FAULT_LOCK;
		suspect.reason = string_set_format(&inquiry->texts, "%s; holds lock %s longer, and others wait for %s",
						   suspect.reason, hold_up.lock, waits);
		inquiry_implicate(inquiry, &suspect, tree->nodes.items[hold_up.holder].routine, 0.8,
				  string_set_format(&inquiry->texts, "holds lock %s longer, around %s", hold_up.lock,
						    inquiry_name(inquiry, suspect.routine)));
	}
	vec_push(&inquiry->suspects, suspect);
}

static int compare_suspects(const void *left, const void *right)
{
	const struct suspect *a = left;
	const struct suspect *b = right;
	int order = COMPARE(b->delta_ns * b->weight, a->delta_ns * a->weight);
	return order ? order : COMPARE(map_pair(a->routine, a->fault), map_pair(b->routine, b->fault));
}

// Keeps each routine's weightiest entry.
static void rank(suspect_vec *suspects)
{
	struct map seen = { 0 };
	vec_sort(suspects, compare_suspects);
	size_t kept = 0;
	vec_each(suspect, suspects)
		if (map_number(&seen, suspect->routine, 0) > kept)
			suspects->items[kept++] = *suspect;
	suspects->count = kept;
	map_deinit(&seen);
}

double inquiry_net_ns(const struct inquiry *inquiry)
{
	const double *parts_ns = inquiry->comparison->parts_ns;
	return parts_ns[PART_WORK] + parts_ns[PART_WAITS] + parts_ns[PART_PARALLELISM];
}

const struct work_change *inquiry_doubt(const struct inquiry *inquiry)
{
	const struct work_change *doubt = &inquiry->changes.unsure;
	double growth_ns = doubt->costs[SIDE_BAD].path_ns - doubt->costs[SIDE_GOOD].path_ns;
	return doubt->nodes && !inquiry->is_told_by_values &&
			       growth_ns >= DOUBTED_SHARE * inquiry->comparison->wall_ns[SIDE_GOOD] &&
			       growth_ns >= inquiry_net_ns(inquiry) / 4
		       ? doubt
		       : NULL;
}

// A change that others made up for, or that the critical path does not see, did not slow the run.
static void acquit(struct inquiry *inquiry)
{
	double least_ns = comparison_least_ns(inquiry->comparison);
	double net_ns = inquiry_net_ns(inquiry);
	const double *wall_ns = inquiry->comparison->wall_ns;
	// A faster machine may hide a slowdown, but then it must be a plain one.
	double needed_ns = wall_ns[SIDE_BAD] - wall_ns[SIDE_GOOD] >= least_ns
				   ? least_ns
				   : fmax(least_ns, PLAIN_SHARE * wall_ns[SIDE_BAD]);
	size_t kept = 0;
	vec_each(suspect, &inquiry->suspects) {
		if (suspect->delta_ns >= least_ns &&
		    net_ns >= fmax(needed_ns, PLAIN_SHARE * (suspect->delta_ns + suspect->rest_ns)))
			inquiry->suspects.items[kept++] = *suspect;
		else if (suspect->weight == 1)
			vec_push(&inquiry->harmless, *suspect);
	}
	inquiry->suspects.count = kept;
}

void inquiry_init(struct inquiry *inquiry, struct comparison *comparison)
{
	*inquiry = (struct inquiry){ .comparison = comparison };
	holders_init(&inquiry->holders, comparison);
	variable_changes_init(&inquiry->variables, comparison);
	work_changes_init(&inquiry->changes, comparison);
	split_change(comparison);
	find_work_suspects(inquiry);
	find_wait_suspects(inquiry);
	find_parallelism_suspects(inquiry);
	acquit(inquiry);
	rank(&inquiry->suspects);
	find_value_suspects(inquiry);
	rank(&inquiry->suspects);
	rank(&inquiry->harmless);
}

void inquiry_deinit(struct inquiry *inquiry)
{
	work_changes_deinit(&inquiry->changes);
	variable_changes_deinit(&inquiry->variables);
	holders_deinit(&inquiry->holders);
	vec_deinit(&inquiry->suspects);
	vec_deinit(&inquiry->harmless);
	string_set_deinit(&inquiry->texts);
}
