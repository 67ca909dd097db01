#include "analysis/pictures/flame.h"

#include "base/memory.h"
#include "model/names.h"

// Node 0 stands above the roots.
struct node {
	double total_ns, self_ns, inferred_ns;
	uint32_t parent, function, depth;
};

struct function_time {
	double self_ns, total_ns;
	const uint32_t *counted_for; // The last stack that added to the total, so that recursion counts once.
	bool is_listed, is_standard;
};

struct tree {
	struct function_time *functions;
	VEC(struct node) nodes;
	struct map numbers; // From a parent and a function.
};

// `innermost_first` holds a stack and its callers.
static void add_path(struct tree *tree, const struct code *code, const u32_vec *innermost_first, bool is_inverted,
		     double time_ns)
{
	uint32_t at = 0;
	tree->nodes.items[0].total_ns += time_ns;
	for (size_t i = 0; i < innermost_first->count; i++) {
		uint32_t stack = innermost_first->items[is_inverted ? i : innermost_first->count - 1 - i];
		uint32_t function = stack_frame(code, stack)->function;
		uint32_t child = map_number(&tree->numbers, at, function);
		if (child == tree->nodes.count)
			vec_push(&tree->nodes,
				 (struct node){ .parent = at, .function = function, .depth = (uint32_t)i });
		at = child;
		tree->nodes.items[at].total_ns += time_ns;
		tree->nodes.items[at].inferred_ns += code->stacks.items[stack].is_inferred ? time_ns : 0;
	}
	tree->nodes.items[at].self_ns += time_ns;
}

static void tree_init(struct tree *tree, const struct profile *profile, const struct flame_options *options)
{
	const struct code *code = &profile->model->code;
	u32_vec chain = { 0 };
	*tree = (struct tree){ .functions = must_calloc(code->functions.count, sizeof *tree->functions) };
	vec_push(&tree->nodes, (struct node){ 0 });
	vec_each(stack, &profile->stacks) {
		if (options->stacks && !options->stacks[*stack])
			continue;
		chain.count = 0;
		for (uint32_t at = *stack; at || !chain.count; at = stack_caller(code, at))
			vec_push(&chain, at);
		add_path(tree, code, &chain, options->is_inverted, profile->stack_ns[*stack]);
		tree->functions[stack_frame(code, *stack)->function].self_ns += profile->stack_ns[*stack];
		vec_each(at, &chain) {
			const struct frame *frame = stack_frame(code, *at);
			struct function_time *time = &tree->functions[frame->function];
			time->is_standard = !*at || frame->is_standard;
			time->total_ns += time->counted_for != stack ? profile->stack_ns[*stack] : 0;
			time->counted_for = stack;
		}
	}
	vec_deinit(&chain);
}

static void tree_deinit(struct tree *tree)
{
	free(tree->functions);
	vec_deinit(&tree->nodes);
	map_deinit(&tree->numbers);
}

typedef VEC(const struct node *) node_list;

// Siblings together, the lightest first.
static int compare_nodes(const void *left, const void *right)
{
	const struct node *a = *(const struct node *const *)left;
	const struct node *b = *(const struct node *const *)right;
	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return a->total_ns != b->total_ns ? COMPARE(a->total_ns, b->total_ns) : COMPARE(b->function, a->function);
}

// A focus that is not in the tree counts as far as it is.
static node_list visible_nodes(const struct tree *tree, const struct flame_options *options)
{
	uint32_t focus = 0;
	size_t depth = 0;
	for (; depth < options->focus_depth && map_get(&tree->numbers, focus, options->focus[depth]); depth++)
		focus = (uint32_t)map_get(&tree->numbers, focus, options->focus[depth]);
	double least_ns = tree->nodes.items[focus].total_ns / (double)options->width_pixels;
	node_list visible = { 0 };
	for (size_t i = 1; i < tree->nodes.count; i++) {
		const struct node *node = &tree->nodes.items[i];
		if (node->depth < depth ? node->function == options->focus[node->depth] : node->total_ns >= least_ns)
			vec_push(&visible, node);
	}
	vec_sort(&visible, compare_nodes);
	return visible;
}

static void add_function(struct table *table, const struct code *code, uint32_t number, struct function_time *time)
{
	if (time->is_listed)
		return;
	time->is_listed = true;
	const struct function *function = &code->functions.items[number];
	const struct module *module = &code->modules.items[function->module];
	const char *name = number ? function->name : "[no stack]";
	char *short_name = function_short_name(name);
	TABLE_ROW(table, cell_integer(number), cell_text(name), cell_text(short_name),
		  cell_text(function->module ? module->name : NULL), cell_integer(time->is_standard),
		  cell_time(time->self_ns), cell_time(time->total_ns));
	free(short_name);
}

void flame_answer(const struct profile *profile, const struct flame_options *options, struct answer *answer)
{
	static const struct column node_columns[] = { { "depth", "Depth", UNIT_COUNT },
						      { "function", "Function", UNIT_ID },
						      { "total_ns", "Total", UNIT_NS },
						      { "self_ns", "Self", UNIT_NS },
						      { "inferred_ns", "Inferred", UNIT_NS } };
	static const struct column function_columns[] = { { "id", NULL, UNIT_ID },
							  { "name", "Function", UNIT_TEXT },
							  { "short_name", NULL, UNIT_TEXT },
							  { "module", "Module", UNIT_TEXT },
							  { "is_standard", NULL, UNIT_FLAG },
							  { "self_ns", "Self", UNIT_NS },
							  { "total_ns", "With calls", UNIT_NS } };
	const struct code *code = &profile->model->code;
	struct tree tree;
	tree_init(&tree, profile, options);
	answer_set(answer, "total_ns", UNIT_NS, cell_time(tree.nodes.items[0].total_ns));
	struct table *nodes = answer_add_table(answer, "nodes", node_columns, COUNT_OF(node_columns));
	struct table *functions = answer_add_table(answer, "functions", function_columns, COUNT_OF(function_columns));

	node_list visible = visible_nodes(&tree, options);
	size_t *first_child = must_calloc(tree.nodes.count, sizeof *first_child);
	for (size_t i = visible.count; i-- > 0;)
		first_child[visible.items[i]->parent] = i;
	node_list pending = { 0 };
	for (size_t at = 0;;) {
		for (size_t i = first_child[at]; i < visible.count && visible.items[i]->parent == at; i++)
			vec_push(&pending, visible.items[i]);
		if (!pending.count)
			break;
		const struct node *node = pending.items[--pending.count];
		TABLE_ROW(nodes, cell_integer(node->depth), cell_integer(node->function), cell_time(node->total_ns),
			  cell_time(node->self_ns),
			  node->inferred_ns > 0 ? cell_time(node->inferred_ns) : cell_absent());
		add_function(functions, code, node->function, &tree.functions[node->function]);
		at = (size_t)(node - tree.nodes.items);
	}
	vec_deinit(&pending);
	vec_deinit(&visible);
	free(first_child);
	tree_deinit(&tree);
}
