// The tree as a table: each context before those beneath it, and the busiest of siblings first.
#include "analysis/counts/parts.h"

#include "base/memory.h"

struct sibling {
	const struct counting *counting;
	const struct count_node *node;
};

static int compare_siblings(const void *a, const void *b)
{
	const struct counting *counting = ((const struct sibling *)a)->counting;
	const struct count_node *first = ((const struct sibling *)a)->node, *second = ((const struct sibling *)b)->node;
	int order = COMPARE(first->parent, second->parent) ?: COMPARE(first->thread, second->thread);
	order = order ?: tally_compare(&first->total, &second->total);
	order = order ?: counted_frames_compare(counting, first->site, second->site);
	return order ?: counted_frames_compare(counting, first->frame, second->frame);
}

// Walks without recursion, since a path may be as long as the tree is large.
static u32_vec order_nodes(const struct counting *counting)
{
	const struct count_tree *tree = &counting->tree;
	VEC(struct sibling) siblings = { 0 };
	vec_each(node, &tree->nodes)
		if (node->depth)
			vec_push(&siblings, (struct sibling){ counting, node });
	vec_sort(&siblings, compare_siblings);
	size_t *ends = must_calloc(tree->nodes.count, sizeof *ends);
	for (size_t i = 0; i < siblings.count; i++)
		ends[siblings.items[i].node->parent] = i + 1;
	u32_vec order = { 0 }, waiting = { 0 };
	for (uint32_t number = 0; siblings.count;) {
		for (size_t at = ends[number]; at && siblings.items[at - 1].node->parent == number; at--)
			vec_push(&waiting, (uint32_t)(siblings.items[at - 1].node - tree->nodes.items));
		if (!waiting.count)
			break;
		number = waiting.items[--waiting.count];
		vec_push(&order, number);
	}
	free(ends);
	vec_deinit(&waiting);
	vec_deinit(&siblings);
	return order;
}

// A large tree has millions of these names, so they are not copied.
static struct cell stack_cell(const struct counting *counting, const struct count_node *node)
{
	if (!counting->question.wants_stacks)
		return cell_absent();
	struct table *stack = table_create("stack", &(struct column){ "", NULL, UNIT_TEXT }, 1);
	stack->row_count = node->depth;
	vec_extend(&stack->cells, node->depth);
	for (; node->depth; node = &counting->tree.nodes.items[node->parent])
		stack->cells.items[node->depth - 1] = cell_text(counted_name(counting, node->function));
	return cell_table(stack);
}

// Those of the wanted functions, and the paths to them.
static bool *choose_nodes(const struct counting *counting)
{
	const struct count_tree *tree = &counting->tree;
	bool *are_shown = must_calloc(tree->nodes.count, sizeof *are_shown);
	for (size_t i = tree->nodes.count - 1; i; i--) {
		are_shown[i] |= counting->are_wanted[tree->nodes.items[i].function];
		are_shown[tree->nodes.items[i].parent] |= are_shown[i];
	}
	return are_shown;
}

void counts_add_contexts(const struct counting *counting)
{
	static const struct column columns[] = {
		{ "id", "Context", UNIT_ID },        { "parent", "in", UNIT_ID },
		{ "thread", "thread", UNIT_ID },     { "function", "function", UNIT_TEXT },
		{ "site", "called at", UNIT_TEXT },  { "stack", NULL, UNIT_TABLE },
		{ "depth", NULL, UNIT_COUNT },       { "deepest", NULL, UNIT_COUNT },
		{ "calls", "calls", UNIT_COUNT },    { "recursive_calls", NULL, UNIT_COUNT },
		{ "total_calls", NULL, UNIT_COUNT }, TALLY_COLUMNS,
		{ "self_ns", NULL, UNIT_NS },        { "total_ns", "time", UNIT_NS },
	};
	struct table *table = answer_add_table(counting->answer, "contexts", columns, COUNT_OF(columns));
	u32_vec order = order_nodes(counting);
	bool *are_shown = choose_nodes(counting);
	struct cell *ids = must_calloc(counting->tree.nodes.count, sizeof *ids);
	vec_each(number, &order) {
		const struct count_node *node = &counting->tree.nodes.items[*number];
		if (!are_shown[*number])
			continue;
		struct tally_cells own = tally_cells(counting, node->own), total = tally_cells(counting, node->total);
		ids[*number] = cell_count(table->row_count + 1);
		TABLE_ROW(table, ids[*number], ids[node->parent],
			  node->thread ? cell_count(node->thread) : cell_absent(),
			  cell_text(counted_name(counting, node->function)), counted_place(counting, node->site),
			  stack_cell(counting, node), cell_count(node->depth),
			  node->deepest ? cell_count(node->deepest) : cell_absent(), cell_count(node->own.calls),
			  cell_count(node->recursive_calls), cell_count(node->total.calls), TALLY_CELLS(own, total),
			  own.time, total.time);
	}
	free(ids);
	free(are_shown);
	vec_deinit(&order);
}
