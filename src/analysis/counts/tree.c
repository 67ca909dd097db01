#include "analysis/counts/tree.h"

#include "base/memory.h"

#include <math.h>

void tally_add(struct tally *sum, struct tally more)
{
	sum->calls = count_plus(sum->calls, more.calls);
	sum->blocks = count_plus(sum->blocks, more.blocks);
	sum->bytecodes = count_plus(sum->bytecodes, more.bytecodes);
	sum->cost += more.cost;
	sum->time_ns += more.time_ns;
}

int tally_compare(const struct tally *first, const struct tally *second)
{
	const int orders[] = { COMPARE(second->cost, first->cost), COMPARE(second->bytecodes, first->bytecodes),
			       COMPARE(second->blocks, first->blocks) };
	for (size_t i = 0; i < COUNT_OF(orders); i++)
		if (orders[i])
			return orders[i];
	return COMPARE(second->calls, first->calls);
}

static uint32_t module_of(const struct code *code, uint32_t frame)
{
	return code->functions.items[code->frames.items[frame].function].module;
}

// Where qsort calls back from differs between machines, so such sites are not told apart.
static void choose_sites(struct count_tree *tree, const struct model *model)
{
	const struct counted_context *contexts = model->counts.contexts.items;
	bool *are_counted = must_calloc(model->code.modules.count, sizeof *are_counted);
	for (size_t i = 1; i < model->counts.contexts.count; i++)
		are_counted[module_of(&model->code, contexts[i].frame)] = true;
	for (size_t i = 1; i < model->counts.contexts.count; i++)
		tree->site_of[i] = are_counted[module_of(&model->code, contexts[i].site)] ? contexts[i].site : 0;
	free(are_counted);
}

static uint32_t earlier_node(const struct count_tree *tree, uint32_t node, uint32_t function)
{
	while (node && tree->nodes.items[node].function != function)
		node = tree->nodes.items[node].parent;
	return node;
}

static void add_contexts(struct count_tree *tree, const struct model *model, struct tree_options options)
{
	struct map numbers = { 0 };
	bool *are_known = must_calloc(model->code.functions.count, sizeof *are_known);
	for (size_t i = 1; i < model->counts.contexts.count; i++) {
		const struct counted_context *context = &model->counts.contexts.items[i];
		if (options.threads && !options.threads[context->thread])
			continue;
		struct count_node made = { .parent = tree->node_of[context->parent],
					   .thread = options.parts_threads ? context->thread : 0,
					   .function = model->code.frames.items[context->frame].function,
					   .frame = context->frame,
					   .site = tree->site_of[i] };
		made.depth = tree->nodes.items[made.parent].depth + 1;
		uint32_t earlier = are_known[made.function] ? earlier_node(tree, made.parent, made.function) : 0;
		are_known[made.function] = true;
		tree->node_of[i] = earlier
					   ?: map_number(&numbers, map_pair(made.parent, made.thread),
							 map_pair(made.function, made.site));
		if (tree->node_of[i] == tree->nodes.count)
			vec_push(&tree->nodes, made);
		struct count_node *node = &tree->nodes.items[tree->node_of[i]];
		tally_add(&node->own, (struct tally){ .calls = context->calls, .blocks = context->blocks });
		node->recursive_calls = count_plus(node->recursive_calls, earlier ? context->calls : 0);
		node->deepest = MAX(node->deepest, context->deepest);
	}
	free(are_known);
	map_deinit(&numbers);
}

static void add_times(struct count_tree *tree, const struct thread *thread)
{
	uint32_t *open = must_calloc(thread->timed_calls.count + 1, sizeof *open); // By depth.
	vec_each(call, &thread->timed_calls) {
		uint32_t node = tree->node_of[call->context];
		double time_ns = (double)(call->to_ns - call->from_ns - call->cost_ns);
		open[call->depth] = node;
		tree->nodes.items[node].own.time_ns += time_ns;
		if (call->depth)
			tree->nodes.items[open[call->depth - 1]].own.time_ns -= time_ns;
	}
	free(open);
}

void count_tree_init(struct count_tree *tree, const struct model *model, struct tree_options options)
{
	const struct counts *counts = &model->counts;
	*tree = (struct count_tree){ .node_of = must_calloc(counts->contexts.count, sizeof *tree->node_of),
				     .site_of = must_calloc(counts->contexts.count, sizeof *tree->site_of) };
	vec_extend(&tree->nodes, 1);
	choose_sites(tree, model);
	add_contexts(tree, model, options);
	for (size_t i = 0; i < counts->opcodes.count; i++) {
		const struct executed_opcode *executed = &counts->opcodes.items[i];
		double price = options.prices && !isnan(options.prices[i]) ? options.prices[i] : 0;
		tally_add(&tree->nodes.items[tree->node_of[executed->context]].own,
			  (struct tally){ .bytecodes = executed->count, .cost = price * (double)executed->count });
	}
	threads_each(thread, model)
		add_times(tree, thread);
	for (size_t i = tree->nodes.count - 1; i; i--) {
		struct count_node *node = &tree->nodes.items[i];
		// The correction is an average, so calls much shorter than their hooks may seem to take less than
		// nothing.
		node->own.time_ns = MAX(node->own.time_ns, 0);
		tally_add(&node->total, node->own);
		tally_add(&tree->nodes.items[node->parent].total, node->total);
	}
}

void count_tree_deinit(struct count_tree *tree)
{
	vec_deinit(&tree->nodes);
	free(tree->node_of);
	free(tree->site_of);
}
