#include "analysis/diff/stalls.h"

struct activity_key activity_of_stack(struct match *match, const struct model *model, const struct thread *thread,
				      uint32_t stack)
{
	uint32_t function = stack_owner_function(&model->code, stack);
	return (struct activity_key){ .role = match_role(match, model, thread),
				      .function = stack ? match_function(match, model, function) : NULL,
				      .state = STATE_RUNNING };
}

struct activity_key activity_of_block(struct match *match, const struct model *model, const struct thread *thread,
				      const struct block *block)
{
	struct activity_key key = activity_of_stack(match, model, thread, block->stack);
	key.state = STATE_WAITING;
	key.call = block->call;
	return key;
}

const struct block *block_around(const struct thread *thread, int64_t time_ns)
{
	size_t count = count_until(&thread->blocks, time_ns);
	return count && thread->blocks.items[count - 1].to_ns > time_ns ? &thread->blocks.items[count - 1] : NULL;
}

int64_t barged_until_ns(const struct model *model, const struct block *block, int64_t time_ns)
{
	const struct thread *waker = &model->threads.items[block->waker];
	for (size_t i = block->call == CALL_LOCK ? count_until(&waker->events, time_ns) : 0;
	     i-- && waker->events.items[i].time_ns > block->woken_ns;)
		if (event_lock_given(model, &waker->events.items[i]) == block->object)
			return waker->events.items[i].time_ns;
	return block->woken_ns;
}

int compare_stalls(const void *left, const void *right)
{
	const struct stall *a = left;
	const struct stall *b = right;
	if (stall_ns(a) != stall_ns(b))
		return COMPARE(stall_ns(a), stall_ns(b));
	return a->from_ns != b->from_ns ? COMPARE(a->from_ns, b->from_ns) : COMPARE(a->thread, b->thread);
}

void stall_kinds_init(struct stall_kinds *kinds, struct match *match, const struct model *model)
{
	*kinds = (struct stall_kinds){ 0 };
	threads_each(thread, model) {
		vec_each(block, &thread->blocks) {
			if (block->to_ns == block->from_ns || (thread->is_cut_off && block->to_ns >= thread->to_ns))
				continue;
			struct activity_key key = activity_of_block(match, model, thread, block);
			uint32_t number = map_number(&kinds->numbers, activity_word(key, 0), activity_word(key, 1));
			if (number > kinds->items.count)
				vec_push(&kinds->items, (struct stall_kind){ .key = key });
			struct stall_kind *kind = &kinds->items.items[number - 1];
			vec_push(&kind->stalls,
				 (struct stall){ block->from_ns, block->to_ns, thread_number(model, thread), block });
			kind->total_ns += (double)(block->to_ns - block->from_ns);
		}
	}
	vec_each(kind, &kinds->items)
		vec_sort(&kind->stalls, compare_stalls);
}

void stall_kinds_deinit(struct stall_kinds *kinds)
{
	vec_each(kind, &kinds->items)
		vec_deinit(&kind->stalls);
	vec_deinit(&kinds->items);
	map_deinit(&kinds->numbers);
}

struct stall_kind *stall_kinds_find(const struct stall_kinds *kinds, struct activity_key key)
{
	uint64_t number = map_get(&kinds->numbers, activity_word(key, 0), activity_word(key, 1));
	return number ? &kinds->items.items[number - 1] : NULL;
}
