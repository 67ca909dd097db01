#include "analysis/fold/fold.h"

#include "analysis/fold/choice.h"
#include "analysis/fold/portraits.h"
#include "analysis/warnings.h"
#include "base/duration.h"
#include "base/memory.h"
#include "base/percentile.h"

#include <math.h>

// In all of a group's instances together.
#define LEAST_SAMPLES 40.0
#define ENOUGH_SAMPLES 200.0

#define TYPICAL_SHARE 0.3
#define NOTABLE_PREEMPTION 0.2

static void add_repeats(const struct model *model, const repeat_vec *repeats, struct answer *answer)
{
	static const struct column columns[] = { { "target", "Target", UNIT_TEXT }, { "count", "Count", UNIT_COUNT } };
	struct table *table = answer_add_table(answer, "repeats", columns, COUNT_OF(columns));
	vec_each(repeat, repeats)
		if (repeat->kind != REPEAT_EVENT)
			TABLE_ROW(table,
				  cell_text(string_set_format(&answer->texts, "%s:%s", repeat_kind_name(repeat->kind),
							      model->objects.items[repeat->family].name)),
				  cell_integer((int64_t)repeat->count));
}

static struct table *add_groups_table(struct answer *answer)
{
	static const struct column columns[] = {
		{ "group", "Group", UNIT_ID },      { "instances", "Instances", UNIT_COUNT },
		{ "median_ns", "Median", UNIT_NS }, { "min_ns", "Shortest", UNIT_NS },
		{ "max_ns", "Longest", UNIT_NS },   { "share", "Of the time", UNIT_FRACTION },
	};
	return answer_add_table(answer, "groups", columns, COUNT_OF(columns));
}

// Returns the number of outliers.
static size_t fill_groups(struct table *table, const struct grouping *grouping)
{
	double total_ns = 0;
	vec_each(instance, &grouping->instances)
		total_ns += instance->length_ns;
	size_t outlier_count = grouping->instances.count;
	vec_each(group, &grouping->groups) {
		double_vec lengths = { 0 };
		vec_each(instance, &grouping->instances)
			if (group_has(group, instance))
				vec_push(&lengths, instance->length_ns);
		numbers_sort(&lengths);
		TABLE_ROW(table, cell_integer((int64_t)table->row_count + 1), cell_integer((int64_t)group->count),
			  cell_time(percentile_of_sorted(&lengths, 0.5)), cell_time(percentile_of_sorted(&lengths, 0)),
			  cell_time(percentile_of_sorted(&lengths, 1)), cell_real(group->total_ns / total_ns));
		vec_deinit(&lengths);
		outlier_count -= group->count;
	}
	return outlier_count;
}

// Rounded up to two significant digits.
static double instances_for(const struct model *model, double samples, double length_ns)
{
	double count = fmax(samples * (double)model->period_ns / fmax(length_ns, 1), FOLD_LEAST_INSTANCES);
	double unit = pow(10, floor(log10(count)) - 1);
	return ceil(count / unit) * unit;
}

// The timer fires no faster than the kernel's tick.
static const char *how_to_get_more(const struct model *model)
{
	return model->sampler == SAMPLER_TIMER ? "record for longer, or with the perf sampler"
					       : "record for longer, or with a higher --rate";
}

static struct error *too_few(const struct model *model, const char *label, size_t count, size_t all_count,
			     double length_ns)
{
	struct string_set texts = { 0 };
	const char *alike =
		count < all_count ? string_set_format(&texts, " of a similar length among %zu", all_count) : "";
	struct error *error = error_create("too few instances to fold: %s has %zu%s, and at least %.0f are needed",
					   label, count, alike, instances_for(model, LEAST_SAMPLES, length_ns));
	string_set_deinit(&texts);
	return error_with_remedy(error, "%s",
				 count < FOLD_LEAST_INSTANCES ? "record for longer" : how_to_get_more(model));
}

static struct error *check_group(const struct grouping *grouping, const char *label, size_t number)
{
	size_t count = grouping->instances.count;
	if (!grouping->groups.count) {
		double total_ns = 0;
		vec_each(instance, &grouping->instances)
			total_ns += instance->length_ns;
		if (count < FOLD_LEAST_INSTANCES)
			return too_few(grouping->model, label, count, count,
				       count ? total_ns / (double)count : INFINITY);
		return error_with_remedy(
			error_create(
				"too few instances to fold: %s has %zu, but at least %d of a similar length are needed",
				label, count, FOLD_LEAST_INSTANCES),
			"record for longer");
	}
	if (number >= grouping->groups.count)
		return error_as_usage(error_with_remedy(error_create("%s has no group %zu", label, number + 1),
							"it has %zu", grouping->groups.count));
	const struct group *group = &grouping->groups.items[number];
	if (group->total_ns < LEAST_SAMPLES * (double)grouping->model->period_ns)
		return too_few(grouping->model, label, group->count, count, group->total_ns / (double)group->count);
	return NULL;
}

static void warn_of_fold(struct answer *answer, const struct folded *folded, const struct grouping *grouping)
{
	const struct model *model = folded->model;
	if (folded->overlay->weight < ENOUGH_SAMPLES)
		answer_warn(answer,
			    "with so few samples, short phases are missed and boundaries are rough: %.0f instances "
			    "would do; %s",
			    instances_for(model, ENOUGH_SAMPLES,
					  folded->overlay->weight * (double)model->period_ns / folded->instance_count),
			    how_to_get_more(model));
	const int64_t *state_ns = grouping->instances.items->thread->state_ns;
	if (model->sampler == SAMPLER_TIMER &&
	    (double)state_ns[STATE_RUNNABLE] > NOTABLE_PREEMPTION * (double)state_ns[STATE_RUNNING])
		answer_warn(answer, "the threads were often kept from their cores, and the timer sampler cannot tell "
				    "when, so boundaries may be blurred");
	double share = table_get(answer_table(answer, "groups"), 0, "share").real;
	if (share < TYPICAL_SHARE)
		answer_warn(answer,
			    "no length is typical: the largest group of instances has only %.0f%% of their time",
			    100 * share);
	if (grouping->omits_waits)
		answer_warn(answer,
			    "the instances wait for such different times that only their time on a core is folded");
	const struct table *phases = answer_table(answer, "phases");
	bool has_hole = false;
	for (size_t i = 0; i < phases->row_count; i++)
		has_hole |= table_get(phases, i, "share").type == CELL_ABSENT;
	if (has_hole && model->sampler == SAMPLER_TIMER)
		answer_warn(answer, "part of the instance has no samples: it is in the kernel, or the program keeps "
				    "step with the timer");
}

static struct error *fold_group(const struct grouping *grouping, size_t number, struct answer *answer)
{
	const struct group *group = &grouping->groups.items[number];
	struct overlay overlay;
	overlay_init(&overlay, grouping, group);
	if (!overlay.points.count) {
		overlay_deinit(&overlay);
		return error_with_remedy(error_create("no sample fell in any of the %zu instances", group->count),
					 "their time is in the kernel, or the trace has no samples");
	}
	phase_vec phases = { 0 };
	phases_find(&overlay, &grouping->model->code, &phases);
	struct folded folded = { grouping->model, &overlay, &phases, (double)group->count,
				 group->total_ns / (double)group->count };
	portraits_fill(answer_table(answer, "phases"), &folded);
	answer_set(answer, "instances", UNIT_COUNT, cell_integer((int64_t)group->count));
	answer_set(answer, "group", UNIT_ID, cell_integer((int64_t)number + 1));
	answer_set(answer, "length_ns", UNIT_NS, cell_time(folded.length_ns));
	answer_set(answer, "samples", UNIT_COUNT, cell_integer((int64_t)overlay.sample_count));
	warn_of_fold(answer, &folded, grouping);
	vec_deinit(&phases);
	overlay_deinit(&overlay);
	return NULL;
}

struct error *fold_answer(const struct model *model, struct fold_question question, struct answer *answer)
{
	warn_of_model(answer, model);
	portraits_add_table(answer);
	struct table *groups = add_groups_table(answer);
	repeat_vec repeats = { 0 };
	repeats_list(model, NULL, &repeats);
	add_repeats(model, &repeats, answer);
	struct repeat chosen;
	struct grouping grouping;
	struct error *error = fold_choose(model, &repeats, question.target, &chosen, &grouping);
	vec_deinit(&repeats);
	if (error)
		return error;
	const char *label = repeat_label(&answer->texts, model, &chosen);
	answer_set(answer, "subject", UNIT_TEXT, cell_text(label));
	answer_set(answer, "all_instances", UNIT_COUNT, cell_integer((int64_t)grouping.instances.count));
	answer_set(answer, "outliers", UNIT_COUNT, cell_integer((int64_t)fill_groups(groups, &grouping)));
	error = check_group(&grouping, label, question.group) ?: fold_group(&grouping, question.group, answer);
	grouping_deinit(&grouping);
	return error;
}

void fold_give_reason(struct answer *answer, struct error *error)
{
	if (!error)
		return;
	answer_set(answer, "reason", UNIT_TEXT,
		   cell_text(error->remedy ? string_set_format(&answer->texts, "%s; %s", error->message, error->remedy)
					   : error->message));
	error_destroy(error);
}

void fold_usual_answer(const struct model *model, struct answer *answer)
{
	fold_give_reason(answer, fold_answer(model, (struct fold_question){ 0 }, answer));
}
