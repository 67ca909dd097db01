#include "load/trace_counts.h"

#include "base/duration.h"
#include "base/memory.h"

enum {
	MAX_INLINED_CALLS = 64
};

void trace_counts_deinit(struct trace_counts *counts)
{
	map_deinit(&counts->numbers);
	vec_deinit(&counts->entries);
	map_deinit(&counts->blocks);
	map_deinit(&counts->indirect_sites);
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
						   .thread = parent ? model->counts.contexts.items[parent].thread
								    : thread,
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
	else if (record->kind == RECORD_BLOCK)
		map_set(&counts->blocks, record->block.frame, 0,
			count_plus(map_get(&counts->blocks, record->block.frame, 0), record->block.count));
	else if (record->kind == RECORD_LOADED)
		model->counts.loaded_blocks = count_plus(model->counts.loaded_blocks, record->loaded.blocks);
	else
		map_set(&counts->indirect_sites, record->indirect.site, 0, 1);
}

void trace_counts_add_call(struct trace_counts *counts, struct thread *thread, const struct record *record)
{
	const struct record_call *call = &record->call;
	// Until the calls are nested, one that never returned has a negative cost.
	struct timed_call timed = { record->time_ns, MIN(record->time_ns + call->length_ns, MAX_TIME_NS),
				    call->unfinished ? -1 : call->cost_ns,
				    .context = context_of(counts, call->context) };
	if (timed.context)
		vec_push(&thread->timed_calls, timed);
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

static uint32_t function_of(const struct model *model, uint32_t frame)
{
	return model->code.frames.items[frame].function;
}

// A longjmp or an exception may leave an inlined call without leaving its frame, and the runtime then takes it for the
// caller of what follows. The site tells which of that frame's functions it really was.
static uint32_t true_parent(const struct model *model, const struct counted_context *context, const bool *are_inlined)
{
	const struct counted_context *contexts = model->counts.contexts.items;
	uint32_t parent = context->parent;
	for (int steps = 0; parent && steps < MAX_INLINED_CALLS; steps++, parent = contexts[parent].parent) {
		if (function_of(model, contexts[parent].frame) == function_of(model, context->site))
			return parent;
		if (!are_inlined[parent])
			break;
	}
	return context->parent;
}

static void settle_contexts(struct trace_counts *counts, struct trace_code *code)
{
	struct model *model = code->model;
	bool *are_inlined = must_calloc(model->counts.contexts.count, sizeof *are_inlined);
	for (size_t i = 1; i < model->counts.contexts.count; i++) {
		struct counted_context *context = &model->counts.contexts.items[i];
		uint32_t entry = trace_code_site(code, counts->entries.items[i]);
		uint32_t inliner = stack_caller(&model->code, entry);
		uint32_t frame = outermost_frame(code, context->frame);
		are_inlined[i] = inliner != 0;
		context->indirect_site =
			!inliner && map_get(&counts->indirect_sites, context->site, 0) ? context->site : 0;
		context->site =
			inliner ? model->code.stacks.items[inliner].frame : innermost_frame(code, context->site);
		context->frame = frame;
		context->parent = true_parent(model, context, are_inlined);
	}
	free(are_inlined);
}

void trace_counts_settle(struct trace_counts *counts, struct trace_code *code)
{
	struct model *model = code->model;
	settle_contexts(counts, code);
	vec_each(allocation, &model->counts.allocations)
		allocation->site = innermost_frame(code, allocation->site);
	for (uint32_t frame = 1; counts->blocks.count && frame < code->frames.count; frame++)
		if (map_get(&counts->blocks, frame, 0))
			vec_push(&model->counts.blocks, (struct counted_block){ innermost_frame(code, frame),
										map_get(&counts->blocks, frame, 0) });
	if (counts->strays)
		model_warn(model, "%zu records of counts were left out, since they name a context that is not defined",
			   counts->strays);
}

static int compare_calls(const void *a, const void *b)
{
	const struct timed_call *first = a, *second = b;
	return COMPARE(first->from_ns, second->from_ns) ?: COMPARE(second->to_ns, first->to_ns) ?: COMPARE(first->context, second->context);
}

static void close_calls(timed_call_vec *calls, u32_vec *open, int64_t until_ns)
{
	while (open->count && calls->items[*vec_last(open)].to_ns <= until_ns) {
		struct timed_call *ended = &calls->items[open->items[--open->count]];
		ended->cost_ns = ended->cost_ns < 0 ? -1 - ended->cost_ns : ended->cost_ns;
		ended->cost_ns = MIN(ended->cost_ns, ended->to_ns - ended->from_ns);
		// One that never returned has cost at least as much as those inside it.
		if (open->count && calls->items[*vec_last(open)].cost_ns < 0)
			calls->items[*vec_last(open)].cost_ns -= ended->cost_ns;
	}
}

static void nest_calls(struct thread *thread, const uint32_t *stacks)
{
	timed_call_vec *calls = &thread->timed_calls;
	vec_sort(calls, compare_calls);
	u32_vec open = { 0 };
	uint32_t kept = 0;
	vec_each(each, calls) {
		struct timed_call call = *each;
		if (call.from_ns > thread->to_ns || call.to_ns < thread->from_ns)
			continue;
		call.from_ns = MAX(call.from_ns, thread->from_ns);
		close_calls(calls, &open, call.from_ns);
		call.to_ns = MIN(call.to_ns, open.count ? calls->items[*vec_last(&open)].to_ns : thread->to_ns);
		if (call.cost_ns > 0 && call.to_ns - call.from_ns < each->to_ns - each->from_ns)
			call.cost_ns = (int64_t)((double)call.cost_ns * (double)(call.to_ns - call.from_ns) /
						 (double)(each->to_ns - each->from_ns));
		call.stack = stacks[call.context];
		call.depth = (uint32_t)open.count;
		vec_push(&open, kept);
		calls->items[kept++] = call;
	}
	close_calls(calls, &open, INT64_MAX);
	calls->count = kept;
	vec_deinit(&open);
}

void settle_timed_calls(struct model *model)
{
	struct counts *counts = &model->counts;
	threads_each(thread, model)
		counts->has_times |= thread->timed_calls.count > 0;
	if (!counts->has_times)
		return;
	uint32_t *stacks = must_calloc(counts->contexts.count, sizeof *stacks);
	for (size_t i = 1; i < counts->contexts.count; i++)
		stacks[i] = code_stack(&model->code, stacks[counts->contexts.items[i].parent],
				       counts->contexts.items[i].frame, false);
	threads_each(thread, model)
		nest_calls(thread, stacks);
	free(stacks);
}
