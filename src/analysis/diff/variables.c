#include "analysis/diff/variables.h"

#include "model/names.h"

#include <math.h>
#include <string.h>

// Distances. Less than the second is normal, however many observations there are.
#define DISJOINT 0.9
#define SHIFTED 0.45
// Process ids, clocks and sizes that follow them differ a little in every run, so large numbers must differ by this.
#define LEAST_RATIO 1.4
// Up to here integers are settings, and any difference counts.
#define SMALL_INTEGER 64
// From here on they are addresses, clocks and hashes.
#define HUGE_INTEGER 0x1p31

enum {
	LEAST_FOR_LOCAL = 3
};

const char *variable_status_name(enum variable_status status)
{
	static const char *const names[] = { "changed", "shifted", "optimised away", "normal", "not seen" };
	return names[status];
}

static void add_run(variable_changes *changes, struct map *numbers, struct call_tree *tree, const struct model *model,
		    enum side side)
{
	if (!model->variables.count)
		return;
	VEC(double_vec) known = { 0 };
	u32_vec indexes = { 0 };
	vec_extend(&known, model->variables.count);
	vec_extend(&indexes, model->variables.count);
	vec_each(variable, &model->variables) {
		uint32_t routine = *variable->function_name ? tree_function(tree, variable->function_name) : 0;
		const char *name = string_set_intern(&tree->match.texts, variable->name);
		uint32_t number = map_number(numbers, routine, (uintptr_t)name);
		if (number > changes->count)
			vec_push(changes,
				 (struct variable_change){ routine, name, variable->role, .sort = variable->sort });
		indexes.items[variable - model->variables.items] = number - 1;
	}
	threads_each(thread, model) {
		vec_each(seen, &thread->observations) {
			if (seen->presence == PRESENCE_KNOWN)
				vec_push(&known.items[seen->variable], seen->number);
			changes->items[indexes.items[seen->variable]].away[side] +=
				seen->presence == PRESENCE_OPTIMISED_AWAY;
		}
	}
	vec_each(own, &known) {
		struct variable_change *change = &changes->items[indexes.items[own - known.items]];
		numbers_sort(own);
		if (own->count)
			vec_push(&change->medians[side], percentile_of_sorted(own, 0.5));
		vec_each(number, own)
			vec_push(&change->numbers[side], *number);
		vec_deinit(own);
	}
	vec_deinit(&known);
	vec_deinit(&indexes);
}

// The statistic of Kolmogorov and Smirnov.
static double distance_of(const double_vec *a, const double_vec *b)
{
	double most = 0;
	for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
		double value = fmin(a->items[i], b->items[j]);
		while (i < a->count && a->items[i] <= value)
			i++;
		while (j < b->count && b->items[j] <= value)
			j++;
		most = fmax(most, fabs((double)i / (double)a->count - (double)j / (double)b->count));
	}
	return most;
}

static bool differs_enough(double a, double b, enum number_sort sort)
{
	double low = fmin(fabs(a), fabs(b));
	double high = fmax(fabs(a), fabs(b));
	bool is_whole = a == floor(a) && b == floor(b);
	if (a == b || (sort == SORT_INTEGER && low >= HUGE_INTEGER))
		return false;
	return a * b <= 0 || high >= LEAST_RATIO * low || (is_whole && high <= SMALL_INTEGER);
}

static bool is_constant(const double_vec *sorted)
{
	return sorted->items[0] == *vec_last(sorted);
}

// What differs among the runs of one side too, such as a seed, is not what sets the sides apart.
static bool do_runs_agree(const struct variable_change *change)
{
	const double_vec *good = &change->medians[SIDE_GOOD];
	const double_vec *bad = &change->medians[SIDE_BAD];
	double gap = fmax(bad->items[0] - *vec_last(good), good->items[0] - *vec_last(bad));
	return gap >= fmax(*vec_last(good) - good->items[0], *vec_last(bad) - bad->items[0]) / 2;
}

static enum variable_status judge(struct variable_change *change)
{
	const double_vec *good = &change->numbers[SIDE_GOOD];
	const double_vec *bad = &change->numbers[SIDE_BAD];
	if (!good->count || !bad->count)
		return (!good->count && change->away[SIDE_GOOD]) || (!bad->count && change->away[SIDE_BAD])
			       ? VARIABLE_OPTIMISED_AWAY
			       : VARIABLE_UNSEEN;
	change->distance = distance_of(good, bad);
	bool differs = false;
	for (int quarter = 1; quarter <= 3; quarter++)
		differs |= differs_enough(percentile_of_sorted(good, quarter / 4.0),
					  percentile_of_sorted(bad, quarter / 4.0), change->sort);
	if (!differs || change->distance < SHIFTED || !do_runs_agree(change))
		return VARIABLE_NORMAL;
	// A setting may be seen only once. A local may then be a counter, and a fraction a measured time.
	size_t fewest = MIN(good->count, bad->count);
	if (is_constant(good) && is_constant(bad) && fewest < LEAST_FOR_LOCAL) {
		bool is_whole = good->items[0] == floor(good->items[0]) && bad->items[0] == floor(bad->items[0]);
		return change->role != VARIABLE_LOCAL && is_whole ? VARIABLE_CHANGED : VARIABLE_SHIFTED;
	}
	// Chance alone gives this distance once in a thousand times.
	double chance_distance = 1.95 * sqrt(1 / (double)good->count + 1 / (double)bad->count);
	if (!(is_constant(good) && is_constant(bad)) && change->distance < chance_distance)
		return VARIABLE_UNSEEN;
	return change->distance >= DISJOINT ? VARIABLE_CHANGED : VARIABLE_SHIFTED;
}

static bool is_steady(const struct variable_change *change)
{
	return change->status == VARIABLE_CHANGED && is_constant(&change->numbers[SIDE_GOOD]) &&
	       is_constant(&change->numbers[SIDE_BAD]);
}

static int compare_changes(const void *left, const void *right)
{
	const struct variable_change *a = left;
	const struct variable_change *b = right;
	if (a->status != b->status)
		return COMPARE(a->status, b->status);
	if (is_steady(a) != is_steady(b))
		return is_steady(b) - is_steady(a);
	if (a->distance != b->distance)
		return COMPARE(b->distance, a->distance);
	return a->routine != b->routine ? COMPARE(a->routine, b->routine) : strcmp(a->name, b->name);
}

void variable_changes_init(variable_changes *changes, struct comparison *comparison)
{
	*changes = (variable_changes){ 0 };
	struct map numbers = { 0 };
	for (enum side side = 0; side < SIDE_COUNT; side++)
		vec_each(run, &comparison->runs[side])
			add_run(changes, &numbers, &comparison->tree, run->model, side);
	map_deinit(&numbers);
	vec_each(change, changes) {
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			numbers_sort(&change->numbers[side]);
			numbers_sort(&change->medians[side]);
		}
		change->status = judge(change);
	}
	vec_sort(changes, compare_changes);
}

void variable_changes_deinit(variable_changes *changes)
{
	vec_each(change, changes) {
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			vec_deinit(&change->numbers[side]);
			vec_deinit(&change->medians[side]);
		}
	}
	vec_deinit(changes);
}

static const char *number_words(struct string_set *texts, double number)
{
	return string_set_format(texts, "%.*g", number == floor(number) && fabs(number) < 1e15 ? 15 : 4, number);
}

const char *variable_text(struct string_set *texts, const struct variable_change *change, enum side side)
{
	const double_vec *numbers = &change->numbers[side];
	if (!numbers->count)
		return change->away[side] ? "optimised away" : NULL;
	double low = percentile_of_sorted(numbers, 0.05);
	double high = percentile_of_sorted(numbers, 0.95);
	if (change->sort == SORT_POINTER)
		return high == 0 ? "null" : low == 0 ? "sometimes null" : "not null";
	return low == high ? number_words(texts, low)
			   : string_set_format(texts, "%s to %s", number_words(texts, low), number_words(texts, high));
}
