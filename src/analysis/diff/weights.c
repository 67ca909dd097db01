#include "analysis/diff/weights.h"

#include "analysis/needs.h"
#include "analysis/views/selection.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

struct function_weights {
	double means[SIDE_COUNT];
	const char *name;
};

struct weighing {
	struct string_set names;
	VEC(struct function_weights) functions; // In the order of the names.
	double means[SIDE_COUNT], least[SIDE_COUNT], most[SIDE_COUNT];
	bool has_timelines; // Then the whole is the run's length, and otherwise the sum of its weights.
};

static bool all_meet(const struct sides *sides, const char *need)
{
	for (enum side side = 0; side < SIDE_COUNT; side++)
		for (size_t i = 0; i < sides->counts[side]; i++)
			if (!needs_are_met(sides->models[side][i], need))
				return false;
	return true;
}

bool weights_are_all(const struct sides *sides)
{
	return !all_meet(sides, "path");
}

static const char *unit_of(const struct model *model)
{
	return origin_has(&model->origin, CONTENT_TIME) ? "time" : model->origin.unit;
}

static void add_run(struct weighing *weighing, const struct model *model, enum side side, size_t run_count)
{
	const struct code *code = &model->code;
	double scale = origin_has(&model->origin, CONTENT_TIME) ? 1 : model->origin.ns_per_unit;
	double whole = 0;
	struct profile profile;
	profile_init(&profile, model);
	selection_profile(&(struct selection){ 0 }, &profile);
	vec_each(stack, &profile.stacks) {
		size_t index =
			string_set_index(&weighing->names, *stack ? stack_function(code, *stack)->name : "[unknown]");
		vec_extend(&weighing->functions, index + 1);
		weighing->functions.items[index].name = weighing->names.texts.items[index];
		weighing->functions.items[index].means[side] += profile.stack_ns[*stack] / scale / (double)run_count;
		whole += profile.stack_ns[*stack] / scale;
	}
	profile_deinit(&profile);
	whole = weighing->has_timelines ? (double)(model->to_ns - model->from_ns) : whole;
	weighing->means[side] += whole / (double)run_count;
	weighing->least[side] = fmin(weighing->least[side], whole);
	weighing->most[side] = fmax(weighing->most[side], whole);
}

static double growth(const double *means)
{
	return means[SIDE_BAD] - means[SIDE_GOOD];
}

static int compare_growth(const void *left, const void *right)
{
	const struct function_weights *a = left;
	const struct function_weights *b = right;
	return growth(a->means) != growth(b->means) ? COMPARE(growth(b->means), growth(a->means))
						    : strcmp(a->name, b->name);
}

static struct cell amount(bool is_time, double value)
{
	return is_time || (value == floor(value) && fabs(value) < 0x1p53) ? cell_time(value) : cell_real(value);
}

static void fill(struct weighing *weighing, bool is_time, struct answer *answer)
{
	enum unit unit = is_time ? UNIT_NS : UNIT_NUMBER;
	const struct column columns[] = {
		{ is_time ? "delta_ns" : "delta", "Grew by", unit },
		{ is_time ? "good_ns" : "good", "Good", unit },
		{ is_time ? "bad_ns" : "bad", "Bad", unit },
		{ "function", "Function", UNIT_TEXT },
		{ "reason", NULL, UNIT_TEXT },
	};
	answer_set(answer, columns[0].key, unit, amount(is_time, growth(weighing->means)));
	answer_set(answer, columns[1].key, unit, amount(is_time, weighing->means[SIDE_GOOD]));
	answer_set(answer, columns[2].key, unit, amount(is_time, weighing->means[SIDE_BAD]));
	double base = fmax(weighing->means[SIDE_GOOD], 1e-9);
	answer_set(answer, "change", UNIT_FRACTION, cell_real(growth(weighing->means) / base));
	answer_set(answer, "regression", UNIT_FRACTION,
		   cell_real(fmax(weighing->least[SIDE_BAD] - weighing->most[SIDE_GOOD], 0) / base));
	vec_sort(&weighing->functions, compare_growth);
	struct table *table = answer_add_table(answer, "suspects", columns, COUNT_OF(columns));
	vec_each(each, &weighing->functions)
		if (growth(each->means) > 0.005 * base)
			TABLE_ROW(table, amount(is_time, growth(each->means)), amount(is_time, each->means[SIDE_GOOD]),
				  amount(is_time, each->means[SIDE_BAD]), cell_text(each->name),
				  cell_text(each->means[SIDE_GOOD] > 0 ? "It weighs more by itself." : "It is new."));
}

struct error *weights_diff_answer(const struct sides *sides, struct answer *answer)
{
	const struct model *first = sides->models[SIDE_GOOD][0];
	struct weighing weighing = { .least = { INFINITY, INFINITY }, .has_timelines = all_meet(sides, "frames") };
	struct error *error = NULL;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		for (size_t i = 0; i < sides->counts[side] && !error; i++) {
			const struct model *model = sides->models[side][i];
			if (strcmp(unit_of(model), unit_of(first)) != 0)
				error = error_with_remedy(error_create("%s is in %s, but %s is in %s",
								       first->origin.file, unit_of(first),
								       model->origin.file, unit_of(model)),
							  "compare files of one kind");
			vec_each(warning, &model->warnings)
				answer_warn(answer, "in %s: %s", model->origin.file, *warning);
			add_run(&weighing, model, side, sides->counts[side]);
		}
	}
	answer_warn(answer, "without dependencies between threads, taut can say which functions grew, but not whether "
			    "that made the run longer, nor tell it from noise");
	answer_set(answer, "unit", UNIT_TEXT, cell_text(weighing.has_timelines ? "run time" : unit_of(first)));
	fill(&weighing, origin_has(&first->origin, CONTENT_TIME), answer);
	string_set_deinit(&weighing.names);
	vec_deinit(&weighing.functions);
	return error;
}
