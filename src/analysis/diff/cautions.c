#include "analysis/diff/cautions.h"

#include "analysis/warnings.h"
#include "base/duration.h"
#include "base/memory.h"

#include <math.h>

// Less than this share of a run is not worth a warning.
#define NOTABLE 0.1
// One machine seldom drifts by more.
#define ODD_SPEED 1.6
// With fewer samples than this, only gross changes of work can be told.
#define FEW_SAMPLES 50

// Of the side's routines that were sampled or waited, the share that the other side has too.
static double common_share(const struct comparison *comparison, enum side side)
{
	const struct call_tree *tree = &comparison->tree;
	double *by_node = must_calloc(tree->nodes.count, sizeof *by_node);
	double *sums[SIDE_COUNT];
	for (enum side each = 0; each < SIDE_COUNT; each++) {
		for (size_t node = 0; node < tree->nodes.count; node++)
			by_node[node] = comparison->costs[each].items[node].time_ns;
		sums[each] = must_calloc(tree->routines.count, sizeof *sums[each]);
		tree_sum_upward(tree, by_node, sums[each]);
	}
	double all_ns = 0;
	double common_ns = 0;
	for (size_t routine = 0; routine < tree->routines.count; routine++) {
		double time_ns = tree->routines.items[routine].is_entry ? 0 : sums[side][routine];
		all_ns += time_ns;
		common_ns += sums[!side][routine] > 0 ? time_ns : 0;
	}
	free(by_node);
	free(sums[SIDE_GOOD]);
	free(sums[SIDE_BAD]);
	return all_ns > 0 ? common_ns / all_ns : 1;
}

static const char *program_of(struct comparison *comparison, const struct model *model)
{
	const char *name =
		model->threads.count > 1 ? match_program(&comparison->tree.match, model, &model->threads.items[1]) : "";
	return *name ? name : "a program without a name";
}

static void warn_of_programs(struct comparison *comparison, struct answer *answer)
{
	const struct model *first = comparison->runs[SIDE_GOOD].items->model;
	double common = fmax(common_share(comparison, SIDE_GOOD), common_share(comparison, SIDE_BAD));
	const char *other = NULL;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		vec_each(run, &comparison->runs[side])
			if (program_of(comparison, run->model) != program_of(comparison, first))
				other = program_of(comparison, run->model);
	// Two builds are often kept under two names.
	if (other && common < 0.7)
		answer_warn(answer,
			    "the traces are of different programs, %s and %s, so the comparison may mean nothing",
			    program_of(comparison, first), other);
	else if (other && !comparison->is_rebuilt)
		answer_warn(answer, "the traces are of programs with different names, %s and %s; their functions match",
			    program_of(comparison, first), other);
	else if (common < 0.2)
		answer_warn(answer, "the traces have hardly any function in common, and may be of different programs");
}

static void warn_of_run(struct answer *answer, const struct digest *run, const struct model *first, enum side side)
{
	const struct model *model = run->model;
	const char *which = side == SIDE_GOOD ? "good" : "bad";
	if (model->origin.lacks != first->origin.lacks)
		answer_warn(answer,
			    "the traces are in formats that hold different things, %s and %s, so their times may not "
			    "compare",
			    first->origin.format ? first->origin.format : "taut",
			    model->origin.format ? model->origin.format : "taut");
	if (!model->origin.format && !first->origin.format && model->cores != first->cores)
		answer_warn(
			answer,
			"the runs had different numbers of cores, %g and %g, which changes their times whatever the "
			"program does; record both with the same, as under taskset",
			first->cores, model->cores);
	if (!model->origin.format && !first->origin.format && model->sampler != first->sampler)
		answer_warn(
			answer,
			"the runs were recorded with different samplers, %s and %s, which charge time in the kernel "
			"to different functions; record both with the same --sampler",
			sampler_name(first->sampler), sampler_name(model->sampler));
	if (model->is_partial)
		answer_warn(answer, "a %s trace covers only a part of its run, so its length need not be the program's",
			    which);
	double wall_ns = (double)(model->to_ns - model->from_ns);
	if ((double)model->interference.stolen_ns > NOTABLE * wall_ns * model->cores)
		answer_warn(answer, "the hypervisor took %.0f%% of the cores' time in a %s run; record it again",
			    100 * (double)model->interference.stolen_ns / (wall_ns * model->cores), which);
	else if (run->disturbed_ns > 2 * NOTABLE * wall_ns)
		answer_warn(answer,
			    "a %s run waited for %.0f%% of its time for cores that its own threads did not have; that "
			    "counts as the machine's",
			    which, 100 * run->disturbed_ns / wall_ns);
	struct answer own = { 0 };
	warn_of_model(&own, model);
	vec_each(warning, &own.warnings)
		answer_warn(answer, "in a %s run: %s", which, *warning);
	answer_deinit(&own);
}

static void warn_of_doubt(const struct inquiry *inquiry, struct answer *answer)
{
	const struct comparison *comparison = inquiry->comparison;
	const struct work_change *doubt = inquiry_doubt(inquiry);
	if (!doubt && comparison->speed > ODD_SPEED)
		answer_warn(answer,
			    "all the work takes %.1f times as long, which counts as the machine's; if that was the "
			    "same, look for a larger input or other compiler options",
			    comparison->speed);
	if (!doubt)
		return;
	double share = doubt->costs[SIDE_BAD].time_ns / comparison->ran_ns[SIDE_BAD];
	answer_warn(answer,
		    "I cannot tell whether %s does more work or the machine was slower: it takes %s, was %s, and %s; "
		    "record %s on each side, in turns",
		    inquiry_name(inquiry, inquiry_nameable(inquiry, doubt->routine, doubt->heaviest)),
		    duration_text((int64_t)doubt->costs[SIDE_BAD].time_ns).text,
		    duration_text((int64_t)doubt->costs[SIDE_GOOD].time_ns).text,
		    share > 0.8 ? "too little else runs to compare it with" : "cores can drift apart by as much",
		    comparison->runs[SIDE_BAD].count < 5 ? "five runs" : "more runs");
}

void cautions_add(const struct inquiry *inquiry, struct answer *answer)
{
	struct comparison *comparison = inquiry->comparison;
	warn_of_programs(comparison, answer);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		vec_each(run, &comparison->runs[side])
			warn_of_run(answer, run, comparison->runs[SIDE_GOOD].items->model, side);
	if (fmax(comparison->wall_ns[SIDE_GOOD], comparison->wall_ns[SIDE_BAD]) < FEW_SAMPLES * comparison->period_ns)
		answer_warn(answer,
			    "the runs are too short for their samples to show small changes; record longer ones, "
			    "or with a higher --rate");
	bool has_values[SIDE_COUNT] = { false, false };
	for (enum side side = 0; side < SIDE_COUNT; side++)
		vec_each(run, &comparison->runs[side])
			has_values[side] |= run->model->variables.count > 0;
	if (has_values[SIDE_GOOD] != has_values[SIDE_BAD])
		answer_warn(answer,
			    "only the %s side has values, so none are compared; record both with the same --values",
			    has_values[SIDE_GOOD] ? "good" : "bad");
	warn_of_doubt(inquiry, answer);
}
