// The tree summed by function, by caller and callee, and by thread.
#include "analysis/counts/parts.h"

#include "base/memory.h"

#include <string.h>

struct function_sum {
	const struct counting *counting;
	uint32_t function, frame, contexts;
	uint64_t recursive_calls;
	struct tally own, total;
};

static int compare_functions(const void *a, const void *b)
{
	const struct function_sum *first = a, *second = b;
	return tally_compare(&first->own, &second->own)
		       ?: counted_frames_compare(first->counting, first->frame, second->frame);
}

static void add_function(const struct counting *counting, struct table *table, const struct function_sum *sum)
{
	const struct code *code = &counting->model->code;
	struct tally_cells own = tally_cells(counting, sum->own), total = tally_cells(counting, sum->total);
	TABLE_ROW(table, cell_text(counted_name(counting, sum->function)), counted_place(counting, sum->frame),
		  cell_text(code->frames.items[sum->frame].file),
		  cell_text(code->modules.items[code->functions.items[sum->function].module].name),
		  cell_count(sum->own.calls), cell_count(sum->recursive_calls), cell_count(sum->contexts),
		  TALLY_CELLS(own, total), own.time, total.time);
}

void counts_add_functions(const struct counting *counting)
{
	static const struct column columns[] = {
		{ "name", "Function", UNIT_TEXT }, { "place", "", UNIT_TEXT },
		{ "file", NULL, UNIT_TEXT },       { "module", NULL, UNIT_TEXT },
		{ "calls", "calls", UNIT_COUNT },  { "recursive_calls", NULL, UNIT_COUNT },
		{ "contexts", NULL, UNIT_COUNT },  TALLY_COLUMNS,
		{ "self_ns", "time", UNIT_NS },    { "total_ns", "with callees", UNIT_NS },
	};
	struct table *table = answer_add_table(counting->answer, "functions", columns, COUNT_OF(columns));
	VEC(struct function_sum) sums = { 0 };
	struct map numbers = { 0 };
	vec_each(node, &counting->tree.nodes) {
		if (!node->depth || !counting->are_wanted[node->function])
			continue;
		// Static functions of different files may have one name.
		uint32_t number = map_number(&numbers, node->function,
					     (uintptr_t)counting->model->code.frames.items[node->frame].file);
		if (number > sums.count)
			vec_push(&sums, (struct function_sum){ counting, node->function, .frame = node->frame });
		struct function_sum *sum = &sums.items[number - 1];
		sum->contexts++;
		sum->recursive_calls = count_plus(sum->recursive_calls, node->recursive_calls);
		tally_add(&sum->own, node->own);
		tally_add(&sum->total, node->total);
	}
	vec_sort(&sums, compare_functions);
	vec_each(sum, &sums)
		add_function(counting, table, sum);
	vec_deinit(&sums);
	map_deinit(&numbers);
}

struct edge_sum {
	const struct counting *counting;
	uint32_t caller, callee, site; // Frames.
	uint32_t indirect_site;
	uint64_t calls;
};

static int compare_edges(const void *a, const void *b)
{
	const struct edge_sum *first = a, *second = b;
	int order = COMPARE(second->calls, first->calls)
			    ?: counted_frames_compare(first->counting, first->site, second->site);
	order = order ?: counted_frames_compare(first->counting, first->caller, second->caller);
	return order ?: counted_frames_compare(first->counting, first->callee, second->callee);
}

void counts_add_edges(const struct counting *counting)
{
	static const struct column columns[] = {
		{ "caller", "Caller", UNIT_TEXT },  { "site", "at", UNIT_TEXT },
		{ "callee", "calls", UNIT_TEXT },   { "calls", "times", UNIT_COUNT },
		{ "caller_file", NULL, UNIT_TEXT }, { "callee_file", NULL, UNIT_TEXT },
		{ "indirect_site", NULL, UNIT_ID },
	};
	struct table *table = answer_add_table(counting->answer, "edges", columns, COUNT_OF(columns));
	const struct counts *counts = &counting->model->counts;
	const struct frame *frames = counting->model->code.frames.items;
	VEC(struct edge_sum) sums = { 0 };
	struct map numbers = { 0 }, indirect_sites = { 0 };
	for (uint32_t i = 1; i < counts->contexts.count; i++) {
		const struct counted_context *context = &counts->contexts.items[i];
		uint32_t site = counting->tree.site_of[i];
		struct edge_sum edge = { counting, counts->contexts.items[context->parent].frame, context->frame, site,
					 .indirect_site = site ? context->indirect_site : 0 };
		if (!counting->tree.node_of[i] || !context->parent || !context->calls ||
		    !(counting->are_wanted[frames[edge.caller].function] ||
		      counting->are_wanted[frames[edge.callee].function]))
			continue;
		uint32_t number =
			map_number(&numbers, map_pair(edge.caller, edge.callee), map_pair(site, edge.indirect_site));
		if (number > sums.count)
			vec_push(&sums, edge);
		sums.items[number - 1].calls = count_plus(sums.items[number - 1].calls, context->calls);
	}
	vec_sort(&sums, compare_edges);
	vec_each(edge, &sums)
		TABLE_ROW(table, cell_text(counted_name(counting, frames[edge->caller].function)),
			  counted_place(counting, edge->site),
			  cell_text(counted_name(counting, frames[edge->callee].function)), cell_count(edge->calls),
			  cell_text(frames[edge->caller].file), cell_text(frames[edge->callee].file),
			  edge->indirect_site ? cell_count(map_number(&indirect_sites, edge->indirect_site, 0))
					      : cell_absent());
	vec_deinit(&sums);
	map_deinit(&numbers);
	map_deinit(&indirect_sites);
}

void counts_add_threads(const struct counting *counting)
{
	static const struct column columns[] = {
		{ "thread", "Thread", UNIT_ID }, { "pid", NULL, UNIT_ID },         { "tid", "tid", UNIT_ID },
		{ "name", "name", UNIT_TEXT },   { "calls", "calls", UNIT_COUNT }, { "blocks", "blocks", UNIT_COUNT },
	};
	struct table *table = answer_add_table(counting->answer, "threads", columns, COUNT_OF(columns));
	const struct model *model = counting->model;
	struct tally *sums = must_calloc(model->threads.count, sizeof *sums);
	for (uint32_t i = 1; i < model->counts.contexts.count; i++) {
		const struct counted_context *context = &model->counts.contexts.items[i];
		if (counting->tree.node_of[i] && counting->are_wanted[counted_node(counting, i)->function])
			tally_add(&sums[context->thread],
				  (struct tally){ .calls = context->calls, .blocks = context->blocks });
	}
	threads_each(thread, model) {
		uint32_t number = thread_number(model, thread);
		if (sums[number].calls || sums[number].blocks)
			TABLE_ROW(table, cell_count(number), cell_integer(thread->pid), cell_integer(thread->tid),
				  cell_text(thread->name), cell_count(sums[number].calls),
				  tally_cells(counting, sums[number]).blocks);
	}
	free(sums);
}
