// What only Java's counts have: the prices of a cost model, and the code that could not be counted.
#include "analysis/counts/parts.h"

#include "base/duration.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

static double price_of(const struct prices *prices, const char *opcode)
{
	for (size_t i = 0; i < OPCODE_COUNT; i++)
		if (strcmp(opcode_names[i], opcode) == 0)
			return prices->is_priced[i] ? prices->costs[i] : NAN;
	return NAN;
}

double *counts_price_opcodes(const struct counts *counts, const struct prices *prices)
{
	double *found = must_calloc(counts->opcodes.count + 1, sizeof *found);
	struct map firsts = { 0 };
	for (size_t i = 0; i < counts->opcodes.count; i++) {
		const char *opcode = counts->opcodes.items[i].opcode;
		uint64_t first = map_get(&firsts, (uintptr_t)opcode, 0);
		found[i] = first ? found[first - 1] : price_of(prices, opcode);
		if (!first)
			map_set(&firsts, (uintptr_t)opcode, 0, i + 1);
	}
	map_deinit(&firsts);
	return found;
}

static void warn_of_unpriced(const struct counting *counting)
{
	const struct counts *counts = &counting->model->counts;
	struct map sums = { 0 };
	const char *commonest = NULL;
	double unpriced = 0;
	for (size_t i = 0; i < counts->opcodes.count; i++) {
		const struct executed_opcode *executed = &counts->opcodes.items[i];
		if (!executed->count || !counting->tree.node_of[executed->context] ||
		    !isnan(counting->question.tree.prices[i]))
			continue;
		unpriced += (double)executed->count;
		map_add(&sums, (uintptr_t)executed->opcode, 0, executed->count);
		if (!commonest ||
		    map_get(&sums, (uintptr_t)executed->opcode, 0) > map_get(&sums, (uintptr_t)commonest, 0))
			commonest = executed->opcode;
	}
	if (commonest)
		answer_warn(counting->answer,
			    "%.3g%% of the bytecodes have no price and count as free, above all %s; price them, or add "
			    "a line such as `default 1`",
			    100 * unpriced / (double)counting->tree.nodes.items[0].total.bytecodes, commonest);
	map_deinit(&sums);
}

void counts_add_estimate(const struct counting *counting)
{
	if (!counting->question.prices)
		return;
	double time_ns = counting->tree.nodes.items[0].total.cost * counting->question.prices->ns_per_cost;
	if (time_ns > (double)MAX_TIME_NS)
		answer_warn(counting->answer, "at these prices the time is too long to state; check their units");
	else if (counting->question.prices->ns_per_cost > 0)
		answer_set(counting->answer, "estimated_ns", UNIT_NS, cell_time(time_ns));
	warn_of_unpriced(counting);
}

static int compare_uncounted(const void *a, const void *b)
{
	const struct uncounted *first = a, *second = b;
	return strcmp(first->name, second->name) ?: strcmp(first->reason, second->reason);
}

void counts_add_uncounted(const struct counting *counting)
{
	static const struct column columns[] = { { "name", "Not counted", UNIT_TEXT },
						 { "reason", "because", UNIT_TEXT } };
	struct table *table = answer_add_table(counting->answer, "uncounted", columns, COUNT_OF(columns));
	VEC(struct uncounted) sorted = { 0 };
	vec_each(each, &counting->model->jit.uncounted)
		vec_push(&sorted, *each);
	vec_sort(&sorted, compare_uncounted);
	vec_each(each, &sorted)
		if (each == sorted.items || compare_uncounted(each, each - 1) != 0)
			TABLE_ROW(table, cell_text(each->name), cell_text(each->reason));
	if (sorted.count)
		answer_warn(counting->answer,
			    "classes or methods ran without being counted, %zu in all, such as %s: %s; "
			    "taut counts --table uncounted lists them",
			    table->row_count, sorted.items->name, sorted.items->reason);
	vec_deinit(&sorted);
}
