#include "record/stacks.h"

enum {
	// Recursion can make new stacks for ever. Past this size the table starts afresh, so that memory stays bounded;
	// a stack may then be defined twice.
	MAX_REMEMBERED_STACKS = (1 << 18) - 1,
	// More is a jump to another stack, as for a signal handler.
	MAX_STEP_BYTES = 1 << 22,
};

void stacks_deinit(struct stacks *stacks)
{
	map_deinit(&stacks->ids);
	vec_deinit(&stacks->last);
}

static uint32_t intern_entry(struct stacks *stacks, struct record_stack entry)
{
	uint64_t key = map_pair(entry.caller, entry.frame), rest = entry.step << 1 | entry.cut;
	uint64_t id = map_get(&stacks->ids, key, rest);
	if (id)
		return id;
	if (stacks->ids.count >= MAX_REMEMBERED_STACKS)
		map_deinit(&stacks->ids);
	entry.id = ++stacks->count;
	map_set(&stacks->ids, key, rest, entry.id);
	sink_put(&stacks->sink, &(struct record){ .kind = RECORD_STACK, .stack = entry });
	return entry.id;
}

static uint64_t step_bytes(const struct stack_frame *frame, const struct stack_frame *caller)
{
	return frame->cfa && caller->cfa - frame->cfa <= MAX_STEP_BYTES ? caller->cfa - frame->cfa : 0;
}

uint32_t stacks_intern(struct stacks *stacks, const struct stack_frame *frames, size_t count, bool is_whole)
{
	uint32_t stack = 0;
	for (size_t depth = 0; depth < count; depth++) {
		const struct stack_frame *frame = &frames[count - 1 - depth];
		struct record_stack entry = { .caller = stack,
					      .frame = frame->frame,
					      .cut = !depth && !is_whole,
					      .step = depth ? step_bytes(frame, frame + 1) : 0 };
		const struct record_stack *known = depth < stacks->last.count ? &stacks->last.items[depth] : NULL;
		if (!known || known->frame != entry.frame || known->step != entry.step || known->cut != entry.cut) {
			entry.id = intern_entry(stacks, entry);
			stacks->last.count = depth;
			vec_push(&stacks->last, entry);
		}
		stack = (uint32_t)stacks->last.items[depth].id;
	}
	return stack;
}
