#include "analysis/diff/flame.h"

#include "base/memory.h"

#define LEAST_SHARE (1 / 2500.0)

struct box {
	double time_ns[SIDE_COUNT], due_ns;
	uint32_t node, parent;
};

typedef VEC(struct box) box_vec;

static double width_ns(const struct box *box)
{
	return box->time_ns[SIDE_GOOD] + box->time_ns[SIDE_BAD];
}

static double own_ns(const struct comparison *comparison, enum weight weight, enum side side, size_t node)
{
	const struct cost *cost = &comparison->costs[side].items[node];
	if (weight == WEIGHT_CRITICAL)
		return cost->path_ns;
	return (comparison->tree.nodes.items[node].use == USE_WORK) == (weight == WEIGHT_RUNNING) ? cost->time_ns : 0;
}

// By node.
static box_vec sum_boxes(const struct comparison *comparison, enum weight weight)
{
	const struct node *nodes = comparison->tree.nodes.items;
	box_vec boxes = { 0 };
	vec_extend(&boxes, MAX(comparison->tree.nodes.count, 1));
	for (size_t node = boxes.count; node-- > 1;) {
		struct box *box = &boxes.items[node];
		box->node = (uint32_t)node;
		box->parent = nodes[node].parent;
		box->due_ns += own_ns(comparison, weight, SIDE_GOOD, node) *
			       (nodes[node].use == USE_WORK ? comparison->speed : 1);
		boxes.items[box->parent].due_ns += box->due_ns;
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			box->time_ns[side] += own_ns(comparison, weight, side, node);
			boxes.items[box->parent].time_ns[side] += box->time_ns[side];
		}
	}
	return boxes;
}

// Siblings together, the narrowest first.
static int compare_boxes(const void *left, const void *right)
{
	const struct box *a = left;
	const struct box *b = right;
	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return width_ns(a) != width_ns(b) ? COMPARE(width_ns(a), width_ns(b)) : COMPARE(b->node, a->node);
}

void diff_flame_answer(const struct comparison *comparison, enum weight weight, struct answer *answer)
{
	static const struct column columns[] = {
		{ "depth", "Depth", UNIT_COUNT }, { "name", "Function", UNIT_TEXT }, { "good_ns", "Good", UNIT_NS },
		{ "bad_ns", "Bad", UNIT_NS },     { "due_ns", NULL, UNIT_NS },
	};
	const struct call_tree *tree = &comparison->tree;
	box_vec boxes = sum_boxes(comparison, weight);
	struct box whole = boxes.items[0];
	answer_set(answer, "good_ns", UNIT_NS, cell_time(whole.time_ns[SIDE_GOOD]));
	answer_set(answer, "bad_ns", UNIT_NS, cell_time(whole.time_ns[SIDE_BAD]));
	size_t kept = 0;
	vec_each(box, &boxes)
		if (box->node && width_ns(box) > LEAST_SHARE * width_ns(&whole))
			boxes.items[kept++] = *box;
	boxes.count = kept;
	vec_sort(&boxes, compare_boxes);
	size_t *first_child = must_calloc(tree->nodes.count, sizeof *first_child);
	for (size_t i = boxes.count; i--;)
		first_child[boxes.items[i].parent] = i;

	struct table *table = answer_add_table(answer, "nodes", columns, COUNT_OF(columns));
	VEC(const struct box *) pending = { 0 };
	for (uint32_t node = 0;;) {
		for (size_t i = first_child[node]; i < boxes.count && boxes.items[i].parent == node; i++)
			vec_push(&pending, &boxes.items[i]);
		if (!pending.count)
			break;
		const struct box *box = pending.items[--pending.count];
		node = box->node;
		TABLE_ROW(table, cell_integer(tree->nodes.items[node].depth - 1),
			  cell_text(node_routine(tree, node)->name), cell_time(box->time_ns[SIDE_GOOD]),
			  cell_time(box->time_ns[SIDE_BAD]), cell_time(box->due_ns));
	}
	vec_deinit(&pending);
	vec_deinit(&boxes);
	free(first_child);
}
