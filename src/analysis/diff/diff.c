#include "analysis/diff/diff.h"

#include "analysis/diff/cautions.h"
#include "analysis/diff/symptoms.h"
#include "base/duration.h"
#include "base/memory.h"

#include <math.h>

enum {
	MAX_SUSPECTS = 10,
	MAX_FUNCTIONS = 200
};

static int64_t whole_ns(double time_ns)
{
	return llround(CLAMP(time_ns, -0x1p60, 0x1p60));
}

static const struct column variable_columns[] = {
	{ "function", "Function", UNIT_TEXT }, { "name", "Variable", UNIT_TEXT },
	{ "status", "Is", UNIT_TEXT },         { "good", "Good", UNIT_TEXT },
	{ "bad", "Bad", UNIT_TEXT },           { "good_median", NULL, UNIT_NUMBER },
	{ "bad_median", NULL, UNIT_NUMBER },   { "distance", NULL, UNIT_FRACTION },
};

static void add_variable(struct inquiry *inquiry, struct table *table, const struct variable_change *change)
{
	bool is_compared = change->numbers[SIDE_GOOD].count && change->numbers[SIDE_BAD].count;
	TABLE_ROW(table, cell_text(inquiry_name(inquiry, change->routine)), cell_text(change->name),
		  cell_text(variable_status_name(change->status)),
		  cell_text(variable_text(&inquiry->texts, change, SIDE_GOOD)),
		  cell_text(variable_text(&inquiry->texts, change, SIDE_BAD)),
		  cell_real(percentile_of_sorted(&change->numbers[SIDE_GOOD], 0.5)),
		  cell_real(percentile_of_sorted(&change->numbers[SIDE_BAD], 0.5)),
		  is_compared ? cell_real(change->distance) : cell_absent());
}

// Those that are not known to be normal.
static struct table *variables_of(struct inquiry *inquiry, uint32_t routine)
{
	struct table *table = table_create("variables", variable_columns, COUNT_OF(variable_columns));
	vec_each(change, &inquiry->variables)
		if (change->routine == routine && change->status < VARIABLE_NORMAL)
			add_variable(inquiry, table, change);
	return table;
}

static void add_suspects(struct inquiry *inquiry, const suspect_vec *suspects, const char *name, struct answer *answer)
{
	static const struct column columns[] = {
		{ "function", "Function", UNIT_TEXT }, { "place", "Where", UNIT_TEXT },
		{ "delta_ns", "Adds", UNIT_NS },       { "kind", NULL, UNIT_TEXT },
		{ "reason", "Why", UNIT_TEXT },        { "variables", NULL, UNIT_TABLE },
	};
	struct table *table = answer_add_table(answer, name, columns, COUNT_OF(columns));
	for (size_t i = 0; i < MIN(suspects->count, MAX_SUSPECTS); i++) {
		const struct suspect *suspect = &suspects->items[i];
		TABLE_ROW(table, cell_text(inquiry_name(inquiry, suspect->routine)),
			  cell_text(tree_place(&inquiry->comparison->tree, suspect->routine, suspect->node)),
			  cell_integer(whole_ns(suspect->delta_ns)), cell_text(fault_name(suspect->fault)),
			  cell_text(suspect->reason), cell_table(variables_of(inquiry, suspect->routine)));
	}
}

struct function_change {
	int64_t size_ns; // Of the change on the path, negated, to sort by.
	uint32_t routine;
	double ran_ns[SIDE_COUNT], path_ns[SIDE_COUNT];
};

static void add_functions(const struct comparison *comparison, struct answer *answer)
{
	static const struct column columns[] = {
		{ "name", "Function", UNIT_TEXT },     { "good_ns", "On a core: good", UNIT_NS },
		{ "bad_ns", "bad", UNIT_NS },          { "good_critical_ns", "On the path: good", UNIT_NS },
		{ "bad_critical_ns", "bad", UNIT_NS }, { "delta_ns", "change", UNIT_NS },
	};
	const struct call_tree *tree = &comparison->tree;
	VEC(struct function_change) rows = { 0 };
	vec_extend(&rows, MAX(tree->routines.count, 1));
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		struct function_change *row = &rows.items[node_owner(tree, node)];
		row->routine = node_owner(tree, node);
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			const struct cost *cost = &comparison->costs[side].items[node];
			row->ran_ns[side] += tree->nodes.items[node].use == USE_WORK ? cost->time_ns : 0;
			row->path_ns[side] += cost->path_ns;
		}
		row->size_ns = -llabs(whole_ns(row->path_ns[SIDE_BAD] - row->path_ns[SIDE_GOOD]));
	}
	vec_sort(&rows, compare_times);
	struct table *table = answer_add_table(answer, "functions", columns, COUNT_OF(columns));
	vec_each(row, &rows)
		if (table->row_count < MAX_FUNCTIONS &&
		    row->ran_ns[0] + row->ran_ns[1] + row->path_ns[0] + row->path_ns[1] > 0)
			TABLE_ROW(table, cell_text(tree->routines.items[row->routine].name),
				  cell_time(row->ran_ns[SIDE_GOOD]), cell_time(row->ran_ns[SIDE_BAD]),
				  cell_time(row->path_ns[SIDE_GOOD]), cell_time(row->path_ns[SIDE_BAD]),
				  cell_integer(whole_ns(row->path_ns[SIDE_BAD] - row->path_ns[SIDE_GOOD])));
	vec_deinit(&rows);
}

// The largest part takes up what rounding left over.
static void set_parts(const struct comparison *comparison, int64_t delta_ns, struct answer *answer)
{
	static const char *const keys[PART_COUNT] = { "parts.work_ns", "parts.waits_ns", "parts.parallelism_ns",
						      "parts.machine_ns" };
	int64_t parts_ns[PART_COUNT];
	enum change_part largest = 0;
	for (enum change_part part = 0; part < PART_COUNT; part++) {
		delta_ns -= parts_ns[part] = whole_ns(comparison->parts_ns[part]);
		largest = llabs(parts_ns[part]) > llabs(parts_ns[largest]) ? part : largest;
	}
	parts_ns[largest] += delta_ns;
	for (enum change_part part = 0; part < PART_COUNT; part++)
		answer_set(answer, keys[part], UNIT_NS, cell_integer(parts_ns[part]));
}

// A slower machine slows all the work, so little of it can have kept its pace.
static bool is_mostly_steady(const struct comparison *comparison)
{
	double steady_ns = 0;
	for (uint32_t node = 1; node < comparison->tree.nodes.count; node++) {
		double good_ns = comparison->costs[SIDE_GOOD].items[node].time_ns;
		if (comparison->tree.nodes.items[node].use == USE_WORK &&
		    comparison->costs[SIDE_BAD].items[node].time_ns < (1 + (comparison->speed - 1) / 4) * good_ns)
			steady_ns += good_ns;
	}
	return steady_ns > 0.75 * comparison->ran_ns[SIDE_GOOD];
}

static const char *verdict_of(struct inquiry *inquiry)
{
	const struct comparison *comparison = inquiry->comparison;
	double delta_ns = comparison->wall_ns[SIDE_BAD] - comparison->wall_ns[SIDE_GOOD];
	double least_ns = comparison_least_ns(comparison);
	if (inquiry->suspects.count && delta_ns < least_ns && !comparison->runs[SIDE_BAD].items->model->is_partial)
		return string_set_format(
			&inquiry->texts,
			"The bad side is no slower, but only because the machine ran faster: %s costs more.",
			inquiry_name(inquiry, inquiry->suspects.items->routine));
	if (inquiry->suspects.count)
		return string_set_format(&inquiry->texts, "The likeliest cause is %s.",
					 inquiry_name(inquiry, inquiry->suspects.items->routine));
	if (delta_ns < -least_ns)
		return "No suspect: the bad side is the faster one. To see why, swap the two.";
	if (delta_ns <= least_ns)
		return "No suspect: the two sides take about as long.";
	const struct work_change *doubt = inquiry_doubt(inquiry);
	if (doubt)
		return string_set_format(
			&inquiry->texts, "No suspect: %s takes longer, but the machine alone could have done that.",
			inquiry_name(inquiry, inquiry_nameable(inquiry, doubt->routine, doubt->heaviest)));
	if (comparison->parts_ns[PART_WAITS] > delta_ns / 2)
		return string_set_format(
			&inquiry->texts,
			"No suspect, but waits add %s: none grew enough by itself to blame the program.",
			duration_text(whole_ns(comparison->parts_ns[PART_WAITS])).text);
	if (comparison->speed > 1.1 && is_mostly_steady(comparison))
		return "No suspect: most work is as fast as before, but many small functions take longer.";
	if (comparison->speed > 1.03 && comparison->parts_ns[PART_MACHINE] > delta_ns / 2)
		return string_set_format(
			&inquiry->texts,
			"No suspect: nothing stands out. The work as a whole took %.2f times as long, as "
			"it would on a slower machine.",
			comparison->speed);
	return "No suspect: the difference is within the noise.";
}

// Against what the good side would have taken on the bad side's machine.
static double regression_of(const struct inquiry *inquiry)
{
	if (!inquiry->suspects.count)
		return 0;
	// A changed value can tell what the times alone had to leave to the machine.
	double net_ns = inquiry->is_told_by_values ? inquiry->suspects.items->delta_ns : inquiry_net_ns(inquiry);
	const double *wall_ns = inquiry->comparison->wall_ns;
	// The other work may be faster because of the change, as when it has a core's caches to itself.
	net_ns = fmax(fmin(net_ns, wall_ns[SIDE_BAD] - wall_ns[SIDE_GOOD]), 0);
	return net_ns / fmax(wall_ns[SIDE_BAD] - net_ns, 1);
}

void diff_answer(struct comparison *comparison, struct answer *answer)
{
	struct inquiry inquiry;
	inquiry_init(&inquiry, comparison);
	cautions_add(&inquiry, answer);
	int64_t good_ns = whole_ns(comparison->wall_ns[SIDE_GOOD]);
	int64_t bad_ns = whole_ns(comparison->wall_ns[SIDE_BAD]);
	answer_set(answer, "good_ns", UNIT_NS, cell_integer(good_ns));
	answer_set(answer, "bad_ns", UNIT_NS, cell_integer(bad_ns));
	answer_set(answer, "delta_ns", UNIT_NS, cell_integer(bad_ns - good_ns));
	answer_set(answer, "change", UNIT_FRACTION, cell_real((double)(bad_ns - good_ns) / (double)MAX(good_ns, 1)));
	answer_set(answer, "good_runs", UNIT_COUNT, cell_integer((int64_t)comparison->runs[SIDE_GOOD].count));
	answer_set(answer, "bad_runs", UNIT_COUNT, cell_integer((int64_t)comparison->runs[SIDE_BAD].count));
	answer_set(answer, "good_command", UNIT_TEXT, cell_text(comparison->runs[SIDE_GOOD].items->model->command));
	answer_set(answer, "bad_command", UNIT_TEXT, cell_text(comparison->runs[SIDE_BAD].items->model->command));
	answer_set(answer, "speed", UNIT_NUMBER, cell_real(comparison->speed));
	answer_set(answer, "regression", UNIT_FRACTION, cell_real(regression_of(&inquiry)));
	answer_set(answer, "verdict", UNIT_TEXT, cell_text(verdict_of(&inquiry)));
	set_parts(comparison, bad_ns - good_ns, answer);
	add_suspects(&inquiry, &inquiry.suspects, "suspects", answer);
	symptoms_answer(&inquiry, answer);
	add_suspects(&inquiry, &inquiry.harmless, "harmless", answer);
	add_functions(comparison, answer);
	struct table *variables = answer_add_table(answer, "variables", variable_columns, COUNT_OF(variable_columns));
	vec_each(change, &inquiry.variables)
		add_variable(&inquiry, variables, change);
	inquiry_deinit(&inquiry);
}
