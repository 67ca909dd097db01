#include "analysis/diff/tree.h"

#include "analysis/words.h"
#include "base/memory.h"
#include "model/names.h"

#include <string.h>

void tree_init(struct call_tree *tree)
{
	*tree = (struct call_tree){ 0 };
	vec_push(&tree->routines, (struct routine){ .name = "[unknown]", .is_standard = true, .is_placeholder = true });
	vec_extend(&tree->nodes, 1);
}

void tree_deinit(struct call_tree *tree)
{
	match_deinit(&tree->match);
	vec_deinit(&tree->routines);
	vec_deinit(&tree->nodes);
	map_deinit(&tree->routine_numbers);
	map_deinit(&tree->node_numbers);
	map_deinit(&tree->cell_numbers);
	map_deinit(&tree->stack_nodes);
}

static uint32_t add_routine(struct call_tree *tree, struct routine routine)
{
	uint32_t number = map_number(&tree->routine_numbers, (uintptr_t)routine.name, routine.is_program);
	if (number == tree->routines.count)
		vec_push(&tree->routines, routine);
	return number;
}

uint32_t tree_routine(struct call_tree *tree, const struct model *model, uint32_t stack)
{
	const struct frame *frame = stack_frame(&model->code, stack);
	const struct function *function = stack_function(&model->code, stack);
	const char *name = match_function(&tree->match, model, frame->function);
	uint32_t number = add_routine(tree, (struct routine){ .name = name,
							      .is_named = function->is_named,
							      .is_standard = frame->is_standard,
							      .is_placeholder = function->is_placeholder,
							      .is_entry = strcmp(name, "main") == 0 });
	if (!tree->routines.items[number].place)
		tree->routines.items[number].place = place_label(&tree->match.texts, model, stack);
	return number;
}

// An `owner` of UINT32_MAX stands for the node itself.
static uint32_t add_node(struct call_tree *tree, uint32_t parent, uint32_t routine, enum use use, uint32_t owner)
{
	uint32_t number = map_number(&tree->node_numbers, map_pair(parent, routine), use);
	if (number < tree->nodes.count)
		return number;
	const struct node *above = &tree->nodes.items[parent];
	vec_push(&tree->nodes,
		 (struct node){ .parent = parent,
				.routine = routine,
				.depth = above->depth + 1,
				.owner = owner == UINT32_MAX ? number : owner,
				.program = tree->routines.items[routine].is_program ? number : above->program,
				.use = use });
	vec_last(&tree->nodes)->cell = map_number(&tree->cell_numbers, node_owner(tree, number), routine);
	return number;
}

uint32_t tree_function(struct call_tree *tree, const char *full_name)
{
	char *name = function_short_name(full_name);
	uint32_t number = add_routine(
		tree, (struct routine){ .name = string_set_intern(&tree->match.texts, name), .is_named = true });
	free(name);
	return number;
}

uint32_t tree_program(struct call_tree *tree, const char *name)
{
	name = string_set_intern(&tree->match.texts, name);
	return add_routine(tree, (struct routine){ .name = name, .is_named = true, .is_program = true });
}

uint32_t tree_program_node(struct call_tree *tree, uint32_t parent, const char *name)
{
	return add_node(tree, parent, tree_program(tree, name), USE_WORK, UINT32_MAX);
}

uint32_t tree_leaf_node(struct call_tree *tree, uint32_t parent, const char *name, enum use use)
{
	struct routine routine = { .name = string_set_intern(&tree->match.texts, name),
				   .is_standard = true,
				   .is_placeholder = true };
	return add_node(tree, parent, add_routine(tree, routine), use, tree->nodes.items[parent].owner);
}

static uint32_t known_node(const struct call_tree *tree, const struct model *model, uint32_t root, uint32_t stack)
{
	return stack ? (uint32_t)map_get(&tree->stack_nodes, (uintptr_t)model, map_pair(root, stack)) : root;
}

uint32_t tree_stack_node(struct call_tree *tree, const struct model *model, uint32_t root, uint32_t stack)
{
	u32_vec missing = { 0 };
	for (; stack && !known_node(tree, model, root, stack); stack = stack_caller(&model->code, stack))
		vec_push(&missing, stack);
	uint32_t node = known_node(tree, model, root, stack);
	while (missing.count) {
		stack = missing.items[--missing.count];
		uint32_t routine = tree_routine(tree, model, stack);
		uint32_t owner = model->code.stacks.items[stack].owner;
		// The nameless functions of a rebuilt module are one.
		if (routine != tree->nodes.items[node].routine || tree->routines.items[routine].is_named)
			node = add_node(tree, node, routine, USE_WORK,
					owner == stack ? UINT32_MAX : known_node(tree, model, root, owner));
		map_set(&tree->stack_nodes, (uintptr_t)model, map_pair(root, stack), node);
	}
	vec_deinit(&missing);
	return node;
}

void tree_offer_stack(struct call_tree *tree, uint32_t node, const struct model *model, uint32_t stack, double time_ns)
{
	struct node *own = &tree->nodes.items[node];
	if (own->model && (own->model != model || own->stack_ns >= time_ns))
		return;
	own->model = model;
	own->stack = stack;
	own->stack_ns = time_ns;
}

const char *tree_place(struct call_tree *tree, uint32_t routine, uint32_t node)
{
	const struct model *model = tree->nodes.items[node].model;
	for (uint32_t at = tree->nodes.items[node].stack; at; at = stack_caller(&model->code, at))
		if (stack_frame(&model->code, at)->line &&
		    match_function(&tree->match, model, stack_frame(&model->code, at)->function) ==
			    tree->routines.items[routine].name)
			return place_label(&tree->match.texts, model, at);
	return tree->routines.items[routine].place;
}

void tree_mark_beneath(const struct call_tree *tree, uint32_t routine, bool *nodes)
{
	nodes[0] = false;
	for (size_t node = 1; node < tree->nodes.count; node++)
		nodes[node] = tree->nodes.items[node].routine == routine || nodes[tree->nodes.items[node].parent];
}

void tree_sum_upward(const struct call_tree *tree, const double *by_node, double *by_routine)
{
	const struct node *nodes = tree->nodes.items;
	uint32_t *counted_for = must_calloc(tree->routines.count, sizeof *counted_for);
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		for (uint32_t at = nodes[node].owner; at && by_node[node] != 0; at = nodes[nodes[at].parent].owner) {
			by_routine[nodes[at].routine] += counted_for[nodes[at].routine] != node ? by_node[node] : 0;
			counted_for[nodes[at].routine] = node;
		}
	}
	free(counted_for);
}

uint32_t node_caller(const struct call_tree *tree, uint32_t node)
{
	const struct node *nodes = tree->nodes.items;
	uint32_t above = node;
	while (above && (nodes[above].routine == nodes[node].routine || nodes[above].owner != above))
		above = nodes[above].parent;
	return above;
}
