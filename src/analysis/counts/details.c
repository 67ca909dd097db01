// What the contexts did besides calling: their allocations, basic blocks and bytecodes.
#include "analysis/counts/parts.h"

#include "base/memory.h"

#include <string.h>

static bool is_wanted(const struct counting *counting, uint32_t context)
{
	return counting->tree.node_of[context] && counting->are_wanted[counted_node(counting, context)->function];
}

struct allocation_sum {
	const struct counting *counting;
	uint32_t frame;
	struct allocation made;
};

static int compare_allocations(const void *a, const void *b)
{
	const struct allocation_sum *first = a, *second = b;
	int order = COMPARE(second->made.bytes, first->made.bytes) ?: COMPARE(second->made.count, first->made.count);
	order = order ?: counted_frames_compare(first->counting, first->made.site, second->made.site);
	order = order ?: counted_frames_compare(first->counting, first->frame, second->frame);
	return order ?: strcmp(first->made.type, second->made.type);
}

// The power of two that their mean size does not exceed, as its exponent.
static uint32_t size_class(const struct allocation *made)
{
	uint64_t mean_bytes = made->count ? (made->bytes + made->count - 1) / made->count : 0;
	return mean_bytes > 1 ? 64 - (uint32_t)__builtin_clzll(mean_bytes - 1) : 0;
}

void counts_add_allocations(const struct counting *counting)
{
	static const struct column columns[] = {
		{ "function", "Allocated by", UNIT_TEXT },
		{ "site", "at", UNIT_TEXT },
		{ "type", "type", UNIT_TEXT },
		{ "count", "objects", UNIT_COUNT },
		{ "bytes", "bytes", UNIT_COUNT },
		{ "freed", "freed", UNIT_COUNT },
		{ "lifetime_bytes", NULL, UNIT_COUNT },
	};
	struct table *table = answer_add_table(counting->answer, "allocations", columns, COUNT_OF(columns));
	VEC(struct allocation_sum) sums = { 0 };
	struct map kinds = { 0 }, numbers = { 0 };
	vec_each(made, &counting->model->counts.allocations) {
		if (!is_wanted(counting, made->context))
			continue;
		uint32_t frame = counted_node(counting, made->context)->frame;
		uint32_t number = map_number(&numbers, map_pair(frame, made->site),
					     map_number(&kinds, (uintptr_t)made->type, size_class(made)));
		if (number > sums.count)
			vec_push(&sums, (struct allocation_sum){
						counting, frame, { .site = made->site, .type = made->type } });
		struct allocation *sum = &sums.items[number - 1].made;
		sum->count = count_plus(sum->count, made->count);
		sum->bytes = count_plus(sum->bytes, made->bytes);
		sum->freed = count_plus(sum->freed, made->freed);
		sum->lifetime_bytes = count_plus(sum->lifetime_bytes, made->lifetime_bytes);
	}
	vec_sort(&sums, compare_allocations);
	vec_each(sum, &sums) {
		// Objects with a type are Java's, whose end is not seen.
		bool is_followed = !*sum->made.type || sum->made.freed;
		TABLE_ROW(table,
			  cell_text(counted_name(counting, counting->model->code.frames.items[sum->frame].function)),
			  counted_place(counting, sum->made.site), cell_text(*sum->made.type ? sum->made.type : NULL),
			  cell_count(sum->made.count), cell_count(sum->made.bytes),
			  is_followed ? cell_count(sum->made.freed) : cell_absent(),
			  sum->made.freed ? cell_count(sum->made.lifetime_bytes) : cell_absent());
	}
	vec_deinit(&sums);
	map_deinit(&kinds);
	map_deinit(&numbers);
}

struct block_sum {
	const struct counting *counting;
	struct counted_block block;
};

static int compare_blocks(const void *a, const void *b)
{
	const struct block_sum *first = a, *second = b;
	return COMPARE(second->block.count, first->block.count)
		       ?: counted_frames_compare(first->counting, first->block.frame, second->block.frame);
}

void counts_add_blocks(const struct counting *counting)
{
	static const struct column columns[] = { { "function", "Block in", UNIT_TEXT },
						 { "place", "at", UNIT_TEXT },
						 { "count", "runs", UNIT_COUNT } };
	struct table *table = answer_add_table(counting->answer, "blocks", columns, COUNT_OF(columns));
	const struct frame *frames = counting->model->code.frames.items;
	VEC(struct block_sum) sums = { 0 };
	// The model has them only for all threads together.
	vec_each(block, &counting->model->counts.blocks)
		if (!counting->question.tree.threads && counting->are_wanted[frames[block->frame].function])
			vec_push(&sums, (struct block_sum){ counting, *block });
	vec_sort(&sums, compare_blocks);
	vec_each(sum, &sums)
		TABLE_ROW(table, cell_text(counted_name(counting, frames[sum->block.frame].function)),
			  counted_place(counting, sum->block.frame), cell_count(sum->block.count));
	vec_deinit(&sums);
}

struct opcode_sum {
	const char *name;
	uint64_t count;
	double price;
};

static int compare_opcodes(const void *a, const void *b)
{
	const struct opcode_sum *first = a, *second = b;
	return COMPARE(second->count, first->count) ?: strcmp(first->name, second->name);
}

void counts_add_opcodes(const struct counting *counting)
{
	static const struct column columns[] = { { "opcode", "Bytecode", UNIT_TEXT },
						 { "count", "runs", UNIT_COUNT },
						 { "price", "price", UNIT_NUMBER },
						 { "cost", "cost", UNIT_NUMBER } };
	struct table *table = answer_add_table(counting->answer, "opcodes", columns, COUNT_OF(columns));
	const struct counts *counts = &counting->model->counts;
	const double *prices = counting->question.tree.prices;
	VEC(struct opcode_sum) sums = { 0 };
	struct map numbers = { 0 };
	for (size_t i = 0; i < counts->opcodes.count; i++) {
		const struct executed_opcode *executed = &counts->opcodes.items[i];
		if (!is_wanted(counting, executed->context))
			continue;
		uint32_t number = map_number(&numbers, (uintptr_t)executed->opcode, 0);
		if (number > sums.count)
			vec_push(&sums,
				 (struct opcode_sum){ executed->opcode, 0, prices ? prices[i] : __builtin_nan("") });
		sums.items[number - 1].count = count_plus(sums.items[number - 1].count, executed->count);
	}
	vec_sort(&sums, compare_opcodes);
	vec_each(sum, &sums)
		TABLE_ROW(table, cell_text(sum->name), cell_count(sum->count), cell_real(sum->price),
			  cell_real(sum->price * (double)sum->count));
	vec_deinit(&sums);
	map_deinit(&numbers);
}
