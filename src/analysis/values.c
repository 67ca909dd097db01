#include "analysis/values.h"

#include "base/function_name.h"
#include "base/memory.h"
#include "base/percentile.h"

#include <math.h>
#include <string.h>

// Up to this many numbers are named one by one, if together they are this common.
#define NAMED_SHARE 0.9
enum {
	NAMED_COUNT = 3
};

struct summary {
	const struct variable *variable;
	double_vec numbers;
	int64_t counts[PRESENCE_COUNT];
	struct common {
		double number;
		size_t count;
	} commonest[NAMED_COUNT];
	int64_t distinct_count;
};

static void find_commonest(struct summary *summary)
{
	numbers_sort(&summary->numbers);
	const double *numbers = summary->numbers.items;
	for (size_t first = 0, end = 0; first < summary->numbers.count; first = end) {
		while (end < summary->numbers.count && numbers[end] == numbers[first])
			end++;
		summary->distinct_count++;
		struct common next = { numbers[first], end - first };
		for (struct common *common = summary->commonest; common < summary->commonest + NAMED_COUNT; common++) {
			struct common lesser = common->count < next.count ? *common : next;
			*common = common->count < next.count ? next : *common;
			next = lesser;
		}
	}
}

static const char *number_label(struct string_set *texts, const struct variable *variable, double number)
{
	if (variable->sort == SORT_POINTER)
		return number != 0 ? "not null" : "null";
	return string_set_format(texts, number == floor(number) && fabs(number) < 0x1p53 ? "%.0f" : "%.6g", number);
}

static const char *describe(struct string_set *texts, const struct summary *summary)
{
	const double_vec *numbers = &summary->numbers;
	if (!numbers->count)
		return summary->counts[PRESENCE_OUT_OF_REACH] ? "out of reach" : "optimised away";
	if (summary->distinct_count == 1)
		return number_label(texts, summary->variable, numbers->items[0]);
	const char *list = "";
	double named_share = 0;
	for (size_t i = 0; i < NAMED_COUNT && summary->commonest[i].count; i++) {
		double share = (double)summary->commonest[i].count / (double)numbers->count;
		list = string_set_format(
			texts, share < 0.01 ? "%s%s%s (under 1%%)" : "%s%s%s (%.0f%%)", list, i ? ", " : "",
			number_label(texts, summary->variable, summary->commonest[i].number), fmin(100 * share, 99));
		named_share += share;
	}
	if (named_share >= NAMED_SHARE)
		return summary->distinct_count > NAMED_COUNT ? string_set_format(texts, "%s, and others", list) : list;
	return string_set_format(texts, "%s to %s, median %s",
				 number_label(texts, summary->variable, numbers->items[0]),
				 number_label(texts, summary->variable, *vec_last(numbers)),
				 number_label(texts, summary->variable, percentile_of_sorted(numbers, 0.5)));
}

static void add_row(struct answer *answer, struct table *table, struct summary *summary)
{
	const struct variable *variable = summary->variable;
	const double_vec *numbers = &summary->numbers;
	find_commonest(summary);
	TABLE_ROW(table, cell_text(variable->function_name), cell_text(variable->name),
		  cell_text(variable_role_name(variable->role)), cell_text(describe(&answer->texts, summary)),
		  cell_integer(summary->counts[PRESENCE_KNOWN]), cell_integer(summary->counts[PRESENCE_OPTIMISED_AWAY]),
		  cell_integer(summary->counts[PRESENCE_OUT_OF_REACH]), cell_text(number_sort_name(variable->sort)),
		  cell_real(percentile_of_sorted(numbers, 0)), cell_real(percentile_of_sorted(numbers, 0.5)),
		  cell_real(percentile_of_sorted(numbers, 1)), cell_integer(summary->distinct_count),
		  cell_text(*variable->file ? variable->file : NULL));
}

static int by_function(const void *a, const void *b)
{
	static const int ranks[VARIABLE_ROLE_COUNT] = {
		[VARIABLE_ANNOTATION] = 0, [VARIABLE_ARGUMENT] = 1, [VARIABLE_LOCAL] = 2, [VARIABLE_GLOBAL] = 3
	};
	const struct variable *first = ((const struct summary *)a)->variable;
	const struct variable *second = ((const struct summary *)b)->variable;
	return strcmp(first->function_name, second->function_name) ?: COMPARE(ranks[first->role], ranks[second->role])
								    ?: COMPARE(first, second);
}

void values_answer(const struct model *model, const char *pattern, struct answer *answer)
{
	static const struct column columns[] = {
		{ "function", "Function", UNIT_TEXT },
		{ "name", "Variable", UNIT_TEXT },
		{ "role", "Is", UNIT_TEXT },
		{ "values", "Values", UNIT_TEXT },
		{ "known", "Known", UNIT_COUNT },
		{ "optimised_away", "Optimised away", UNIT_COUNT },
		{ "out_of_reach", "Out of reach", UNIT_COUNT },
		{ "sort", NULL, UNIT_TEXT },
		{ "min", NULL, UNIT_NUMBER },
		{ "median", NULL, UNIT_NUMBER },
		{ "max", NULL, UNIT_NUMBER },
		{ "distinct_count", NULL, UNIT_COUNT },
		{ "file", NULL, UNIT_TEXT },
	};
	struct table *table = answer_add_table(answer, "variables", columns, COUNT_OF(columns));
	vec_each(warning, &model->warnings)
		answer_warn(answer, "%s", *warning);
	VEC(struct summary) summaries = { 0 };
	vec_each(variable, &model->variables)
		vec_push(&summaries, (struct summary){ .variable = variable });
	threads_each(thread, model) {
		for (size_t i = 0; summaries.count && i < thread->observations.count; i++) {
			const struct observation *observation = &thread->observations.items[i];
			struct summary *summary = &summaries.items[observation->variable];
			summary->counts[observation->presence]++;
			if (observation->presence == PRESENCE_KNOWN)
				vec_push(&summary->numbers, observation->number);
		}
	}
	vec_sort(&summaries, by_function);
	vec_each(summary, &summaries) {
		bool was_seen = summary->numbers.count || summary->counts[PRESENCE_OPTIMISED_AWAY] ||
				summary->counts[PRESENCE_OUT_OF_REACH];
		if (was_seen && (!pattern || function_name_matches(summary->variable->function_name, pattern)))
			add_row(answer, table, summary);
		vec_deinit(&summary->numbers);
	}
	vec_deinit(&summaries);
}
