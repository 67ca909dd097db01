#include "record/stacks.h"

enum {
	// Recursion can make new stacks for ever. Past these sizes a table starts afresh, so that memory stays bounded;
	// a stack may then be defined twice.
	MAX_REMEMBERED_STACKS = (1 << 18) - 1,
	MAX_PENDING_LESSONS = 4096,
	MAX_REMEMBERED_CALLERS = (1 << 16) - 2 * (MAX_PENDING_LESSONS + STACKS_MAX_FRAMES),
	// Completing from completed stacks could otherwise reach any depth.
	MAX_INFERRED_DEPTH = 2048,
	PAGE_BYTES = 4096,
};

#define AMBIGUOUS UINT64_MAX

union callers {
	struct {
		uint32_t stack;
		// Of the frames alone: one chain has several numbers when different links of it were inferred.
		uint32_t hash : 18;
		uint32_t depth : 12;
		uint32_t is_inferred : 1;
		uint32_t is_set : 1;
	};
	uint64_t value;
};

struct known_frame {
	uint32_t frame;
	uint64_t cfa;
	union callers chain; // With the frame itself.
};

struct lesson {
	uint32_t function;
	uint64_t cfa;
	union callers callers;
};

void stack_lessons_deinit(struct stack_lessons *lessons)
{
	vec_deinit(&lessons->pending);
	map_deinit(&lessons->callers);
	vec_deinit(&lessons->last);
}

void stacks_deinit(struct stacks *stacks)
{
	map_deinit(&stacks->ids);
}

static uint32_t intern_entry(struct stacks *stacks, struct record_stack entry)
{
	uint64_t key = map_pair(entry.caller, entry.frame), flags = entry.cut | entry.inferred << 1;
	uint64_t id = map_get(&stacks->ids, key, flags);
	if (id)
		return id;
	if (stacks->ids.count >= MAX_REMEMBERED_STACKS)
		map_deinit(&stacks->ids);
	entry.id = ++stacks->count;
	map_set(&stacks->ids, key, flags, entry.id);
	sink_put(&stacks->sink, &(struct record){ .kind = RECORD_STACK, .stack = entry });
	return entry.id;
}

// What was seen outweighs what was inferred.
static void learn_at(struct map *known, uint32_t function, uint64_t position, union callers callers)
{
	union callers before = { .value = map_get(known, function, position) };
	if (before.value == AMBIGUOUS)
		return;
	if (!before.is_set || before.is_inferred > callers.is_inferred)
		map_set(known, function, position, callers.value);
	else if (before.is_inferred == callers.is_inferred && before.hash != callers.hash)
		map_set(known, function, position, AMBIGUOUS);
}

static void catch_up(struct stack_lessons *lessons)
{
	vec_each(lesson, &lessons->pending) {
		learn_at(&lessons->callers, lesson->function, lesson->cfa, lesson->callers);
		learn_at(&lessons->callers, lesson->function, lesson->cfa % PAGE_BYTES, lesson->callers);
	}
	lessons->pending.count = 0;
}

static void learn(struct stack_lessons *lessons, const struct stack_frame *frame, union callers callers)
{
	if (!frame->cfa || callers.depth > MAX_INFERRED_DEPTH)
		return;
	vec_push(&lessons->pending, (struct lesson){ frame->function, frame->cfa, callers });
	if (lessons->pending.count == MAX_PENDING_LESSONS)
		catch_up(lessons);
}

static bool recall(struct stack_lessons *lessons, const struct stack_frame *frames, size_t count,
		   union callers *callers)
{
	const struct stack_frame *outermost = &frames[count - 1];
	if (!outermost->cfa)
		return false;
	catch_up(lessons);
	const struct map *known = &lessons->callers;
	uint64_t value = map_get(known, outermost->function, outermost->cfa);
	if (!value) {
		// A recursive function comes back to the same offset in a page at another depth.
		for (size_t i = 0; i + 1 < count; i++)
			if (frames[i].function == outermost->function)
				return false;
		value = map_get(known, outermost->function, outermost->cfa % PAGE_BYTES);
	}
	if (!value || value == AMBIGUOUS)
		return false;
	callers->value = value;
	callers->is_inferred = true;
	return true;
}

// Returns how many of the innermost frames are new, and sets `chain` to the rest.
static size_t skip_known(struct stack_lessons *lessons, const struct stack_frame *frames, size_t count,
			 union callers *chain)
{
	size_t same_count = 0;
	vec_each(known, &lessons->last) {
		if (!count || known->frame != frames[count - 1].frame || known->cfa != frames[count - 1].cfa)
			break;
		*chain = known->chain;
		same_count++;
		count--;
	}
	lessons->last.count = same_count;
	return count;
}

uint32_t stacks_intern(struct stacks *stacks, struct stack_lessons *lessons, const struct stack_frame *frames,
		       size_t count, bool is_whole)
{
	if (lessons && lessons->callers.count >= MAX_REMEMBERED_CALLERS)
		stack_lessons_deinit(lessons);
	union callers chain = { .is_set = true };
	bool is_inferred = !is_whole && count && lessons && recall(lessons, frames, count, &chain);
	bool is_cut = !is_whole && !is_inferred;
	for (size_t i = lessons && is_whole ? skip_known(lessons, frames, count, &chain) : count; i-- > 0;) {
		bool is_outermost = i == count - 1;
		if (lessons && !is_cut && !(is_outermost && is_inferred))
			learn(lessons, &frames[i], chain);
		struct record_stack entry = { .caller = chain.stack, .frame = frames[i].frame };
		entry.cut = is_outermost && is_cut;
		entry.inferred = is_outermost && is_inferred && chain.stack;
		chain.stack = intern_entry(stacks, entry);
		chain.hash = map_hash(chain.hash, frames[i].frame);
		chain.depth++;
		if (lessons && is_whole)
			vec_push(&lessons->last, (struct known_frame){ frames[i].frame, frames[i].cfa, chain });
	}
	return chain.stack;
}
