#include "load/trace_counts.h"

void trace_counts_deinit(struct trace_counts *counts)
{
	map_deinit(&counts->numbers);
	vec_deinit(&counts->entries);
}

// 0, and one more stray, if there is none.
static uint32_t context_of(struct trace_counts *counts, uint64_t id)
{
	uint32_t number = (uint32_t)map_get(&counts->numbers, id, 0);
	counts->strays += !number;
	return number;
}

void trace_counts_add_context(struct trace_counts *counts, struct model *model, const struct record_context *record,
			      uint32_t thread)
{
	uint32_t parent = record->parent ? context_of(counts, record->parent) : 0;
	if (record->parent && !parent)
		return;
	uint32_t number = map_number(&counts->numbers, record->id, 0);
	if (number == model->counts.contexts.count) {
		vec_push(&model->counts.contexts,
			 (struct counted_context){ .parent = parent,
						   .thread = parent ? model->counts.contexts.items[parent].thread : thread,
						   .frame = (uint32_t)record->function,
						   .site = (uint32_t)record->site });
		vec_extend(&counts->entries, number + 1);
		counts->entries.items[number] = (uint32_t)record->entry;
	}
	struct counted_context *context = &model->counts.contexts.items[number];
	context->calls = count_plus(context->calls, record->calls);
	context->blocks = count_plus(context->blocks, record->blocks);
	context->deepest = (uint32_t)MIN(MAX(context->deepest, record->deepest), UINT32_MAX);
}

static void add_allocated(struct trace_counts *counts, struct model *model, const struct record_allocated *record)
{
	struct allocation allocation = { .context = context_of(counts, record->context),
					 .site = (uint32_t)record->site,
					 .type = string_set_intern(&model->code.texts, record->type),
					 .count = count_plus(record->count, 0),
					 .bytes = count_plus(record->bytes, 0),
					 .freed = count_plus(record->freed, 0),
					 .lifetime_bytes = count_plus(record->lifetime, 0) };
	if (allocation.context)
		vec_push(&model->counts.allocations, allocation);
}

static void add_executed(struct trace_counts *counts, struct model *model, const struct record_executed *record)
{
	struct executed_opcode opcode = { context_of(counts, record->context),
					  string_set_intern(&model->code.texts, record->opcode),
					  count_plus(record->count, 0) };
	if (opcode.context)
		vec_push(&model->counts.opcodes, opcode);
}

void trace_counts_add(struct trace_counts *counts, struct model *model, const struct record *record)
{
	if (record->kind == RECORD_ALLOCATED)
		add_allocated(counts, model, &record->allocated);
	else if (record->kind == RECORD_EXECUTED)
		add_executed(counts, model, &record->executed);
}

static uint32_t innermost_frame(struct trace_code *code, uint32_t traced)
{
	uint32_t stack = trace_code_site(code, traced);
	return code->model->code.stacks.items[stack].frame;
}

// A function's first instruction may belong to another that is inlined there.
static uint32_t outermost_frame(struct trace_code *code, uint32_t traced)
{
	uint32_t stack = trace_code_site(code, traced);
	while (stack_caller(&code->model->code, stack))
		stack = stack_caller(&code->model->code, stack);
	return code->model->code.stacks.items[stack].frame;
}

void trace_counts_settle(struct trace_counts *counts, struct trace_code *code)
{
	struct model *model = code->model;
	for (size_t i = 1; i < model->counts.contexts.count; i++) {
		struct counted_context *context = &model->counts.contexts.items[i];
		uint32_t entry = trace_code_site(code, counts->entries.items[i]);
		uint32_t inliner = stack_caller(&model->code, entry);
		context->frame = outermost_frame(code, context->frame);
		context->site = inliner ? model->code.stacks.items[inliner].frame : innermost_frame(code, context->site);
	}
	vec_each(allocation, &model->counts.allocations)
		allocation->site = innermost_frame(code, allocation->site);
	if (counts->strays)
		model_warn(model, "%zu records of counts were left out, since they name a context that is not defined",
			   counts->strays);
}
