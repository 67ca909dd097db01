// Suspects for work that is as much as before, but has less running beside it: whoever now holds a lock around it, or
// the team that has fewer members at it.
#include "analysis/diff/noise.h"
#include "analysis/diff/suspects.h"
#include "analysis/diff/teams.h"
#include "base/memory.h"

#include <math.h>

// As a share of the run. Scheduling alone moves it by less than the first. With a lock or a missing worker to show for
// it, the second is enough.
#define BARE_SHARE 0.2
#define EXPLAINED_SHARE 0.08
// Of the loss, for a lock or a team to count as its explanation.
#define EXPLAINING_SHARE 0.4

struct loss {
	double lost_ns;
	uint32_t routine, node; // The innermost function that holds most of it.
	struct hold_up hold_up;
	uint32_t blamed; // The node that the hold-up is for.
	const struct team *team;
};

static void find_exposed(const struct inquiry *inquiry, struct loss *loss)
{
	const struct comparison *comparison = inquiry->comparison;
	const struct call_tree *tree = &comparison->tree;
	const double *exposed_ns = comparison->exposed_ns;
	for (uint32_t node = 1; node < tree->nodes.count; node++)
		loss->node = exposed_ns[node] > exposed_ns[loss->node] ? node : loss->node;
	double *sums_ns = must_calloc(tree->routines.count, sizeof *sums_ns);
	tree_sum_upward(tree, exposed_ns, sums_ns);
	uint32_t node = comparison_past_helpers(comparison, tree->nodes.items[loss->node].owner);
	while (node && sums_ns[tree->nodes.items[node].routine] < 0.5 * loss->lost_ns)
		node = node_caller(tree, node);
	loss->routine = inquiry_nameable(inquiry, node ? tree->nodes.items[node].routine : node_owner(tree, loss->node),
					 node ? node : loss->node);
	free(sums_ns);
}

static void find_hold_up(const struct inquiry *inquiry, struct loss *loss)
{
	const struct comparison *comparison = inquiry->comparison;
	const struct cost *bad = comparison->costs[SIDE_BAD].items;
	for (uint32_t node = 1; node < comparison->tree.nodes.count; node++) {
		if (bad[node].path_ns == 0)
			continue;
		struct hold_up hold_up = holders_hold_up(&inquiry->holders, comparison, node);
		if (hold_up.growth_ns > loss->hold_up.growth_ns ||
		    (hold_up.growth_ns == loss->hold_up.growth_ns && bad[node].path_ns > bad[loss->blamed].path_ns)) {
			loss->hold_up = hold_up;
			loss->blamed = node;
		}
	}
}

// The time that the team would have saved with as many members at work as on the good side.
static double narrowing_ns(const struct team *team)
{
	const struct team_effort *bad = &team->efforts[SIDE_BAD];
	return team->efforts[SIDE_GOOD].active_ns > 0 ? bad->active_ns - bad->busy_ns / team_width(team, SIDE_GOOD) : 0;
}

static bool lost_members(const struct team *team)
{
	return team->efforts[SIDE_BAD].members <= team->efforts[SIDE_GOOD].members - 0.5;
}

static void find_team(const team_vec *teams, struct loss *loss)
{
	vec_each(team, teams)
		if (narrowing_ns(team) > (loss->team ? narrowing_ns(loss->team) : EXPLAINING_SHARE * loss->lost_ns))
			loss->team = team;
	if (loss->team)
		return;
	// Or all of them are gone, and their work is done by another thread.
	vec_each(team, teams)
		if (team->efforts[SIDE_BAD].members == 0 &&
		    team->efforts[SIDE_GOOD].busy_ns >
			    (loss->team ? loss->team->efforts[SIDE_GOOD].busy_ns : loss->lost_ns))
			loss->team = team;
}

static const char *team_text(struct inquiry *inquiry, const struct team *team)
{
	const struct routine *routine = &inquiry->comparison->tree.routines.items[team->routine];
	if (routine->is_program)
		return string_set_format(&inquiry->texts, "%s runs %.1f children at once, was %.1f", routine->name,
					 team_width(team, SIDE_BAD), team_width(team, SIDE_GOOD));
	if (lost_members(team))
		return string_set_format(
			&inquiry->texts, "the threads that start in %s number %s", routine->name,
			inquiry_counts(inquiry, team->efforts[SIDE_BAD].members, team->efforts[SIDE_GOOD].members));
	return string_set_format(&inquiry->texts, "of the threads that start in %s, %.1f are busy at once, was %.1f",
				 routine->name, team_width(team, SIDE_BAD), team_width(team, SIDE_GOOD));
}

static void accuse_holder(struct inquiry *inquiry, const struct loss *loss, struct suspect suspect)
{
	const struct call_tree *tree = &inquiry->comparison->tree;
	const struct hold_up *hold_up = &loss->hold_up;
	const char *waits = inquiry_times(inquiry, hold_up->wait_ns[SIDE_BAD], hold_up->wait_ns[SIDE_GOOD]);
	suspect.fault = FAULT_LOCK;
	suspect.node = loss->blamed;
	uint32_t inside = comparison_past_helpers(inquiry->comparison, tree->nodes.items[loss->blamed].owner);
	suspect.routine = inside ? tree->nodes.items[inside].routine : node_owner(tree, loss->blamed);
	suspect.reason =
		string_set_format(&inquiry->texts, "lost parallelism: runs with lock %s held, and others wait for %s",
				  hold_up->lock, waits);
	vec_push(&inquiry->suspects, suspect);
	// What runs under the lock is the same as before, so it is the holder that changed.
	const struct routine *holder = node_routine(tree, hold_up->holder);
	inquiry_implicate(inquiry, &suspect, tree->nodes.items[hold_up->holder].routine, holder->is_named ? 1.1 : 0.5,
			  string_set_format(&inquiry->texts,
					    "lost parallelism: holds lock %s longer, around %s, and others wait for %s",
					    hold_up->lock, inquiry_name(inquiry, suspect.routine), waits));
}

static void accuse_team(struct inquiry *inquiry, const struct loss *loss, struct suspect suspect)
{
	const struct comparison *comparison = inquiry->comparison;
	const char *why = loss->team
				  ? team_text(inquiry, loss->team)
				  : string_set_format(&inquiry->texts, "%.1f cores are busy, was %.1f",
						      comparison->ran_ns[SIDE_BAD] / comparison->wall_ns[SIDE_BAD],
						      comparison->ran_ns[SIDE_GOOD] / comparison->wall_ns[SIDE_GOOD]);
	suspect.reason = string_set_format(&inquiry->texts, "lost parallelism: less runs beside it; %s", why);
	vec_push(&inquiry->suspects, suspect);
	const struct routine *routine = loss->team ? &comparison->tree.routines.items[loss->team->routine] : NULL;
	if (routine && routine->is_named && !routine->is_standard)
		inquiry_implicate(inquiry, &suspect, loss->team->routine, 1.1,
				  string_set_format(&inquiry->texts, "lost parallelism: %s", why));
}

// The share of the run's own time that would be left if all its work and sleep were spread evenly, whatever the speed.
static double serial_share(const struct digest *run, const void *context)
{
	const struct comparison *comparison = context;
	double path_ns = 0;
	double all_ns = 1;
	for (uint32_t node = 1; node < run->costs.count; node++) {
		bool counts = comparison->tree.nodes.items[node].use == USE_WORK;
		path_ns += counts ? run->costs.items[node].path_ns : 0;
		all_ns += counts ? run->costs.items[node].time_ns : 0;
	}
	return path_ns / all_ns;
}

void find_parallelism_suspects(struct inquiry *inquiry)
{
	struct comparison *comparison = inquiry->comparison;
	struct loss loss = { .lost_ns = comparison->parts_ns[PART_PARALLELISM] };
	double before_ns = comparison->wall_ns[SIDE_BAD] - loss.lost_ns;
	double noise_ns = sqrt(noise_between_runs(comparison, serial_share, comparison)) * comparison->ran_ns[SIDE_BAD];
	if (loss.lost_ns < fmax(EXPLAINED_SHARE * before_ns, fmax(3 * noise_ns, comparison_least_ns(comparison))))
		return;
	team_vec teams = teams_find(comparison);
	find_exposed(inquiry, &loss);
	find_hold_up(inquiry, &loss);
	find_team(&teams, &loss);
	struct suspect suspect = { .routine = loss.routine,
				   .node = loss.node,
				   .fault = FAULT_PARALLELISM,
				   .delta_ns = loss.lost_ns,
				   .weight = 1 };
	if (loss.hold_up.growth_ns > fmax(EXPLAINING_SHARE * loss.lost_ns, loss.hold_up.wait_ns[SIDE_GOOD]))
		accuse_holder(inquiry, &loss, suspect);
	else if (loss.lost_ns > BARE_SHARE * before_ns ||
		 (loss.team && (lost_members(loss.team) || comparison->has_other_arguments)))
		accuse_team(inquiry, &loss, suspect);
	vec_deinit(&teams);
}
