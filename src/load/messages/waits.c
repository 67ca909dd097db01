// Makes blocks of the time that calls waited for other ranks. MPI libraries spin, so the kernel saw no such blocks.
#include "load/draft.h"

int64_t time_off_core_ns(const struct draft *draft, uint32_t thread, int64_t from_ns, int64_t to_ns, bool counts_blocks)
{
	const struct draft_thread *known = &draft->threads.items[thread];
	size_t first = count_until(&known->gaps, from_ns);
	int64_t off_ns = 0;
	for (size_t i = first - (first > 0); i < known->gaps.count && known->gaps.items[i].from_ns < to_ns; i++) {
		const struct gap *gap = &known->gaps.items[i];
		if (counts_blocks || !gap->is_block)
			off_ns += MAX(MIN(gap->to_ns, to_ns) - MAX(gap->from_ns, from_ns), 0);
	}
	return off_ns;
}

// Copies a thread's gaps and blocks, leaving out the stretches that are replaced.
struct overlay {
	const struct thread *thread;
	const struct draft_thread *known;
	size_t next_gap, next_block;
	int64_t time_ns; // Up to here they are dealt with.
	uint16_t cpu;
	VEC(struct gap) gaps;
	VEC(struct block) blocks;
};

// Blocks become part of `wait`, unless that is NULL.
static void move_on(struct overlay *overlay, int64_t to_ns, bool copies, const struct event *wait)
{
	for (; overlay->next_gap < overlay->known->gaps.count; overlay->next_gap++) {
		const struct gap *gap = &overlay->known->gaps.items[overlay->next_gap];
		struct gap part = { MAX(gap->from_ns, overlay->time_ns), MIN(gap->to_ns, to_ns), gap->cpu, gap->is_block };
		if (copies && (part.from_ns < part.to_ns || (gap->from_ns == gap->to_ns && gap->to_ns <= to_ns))) {
			vec_push(&overlay->gaps, part);
			struct block block = gap->is_block ? overlay->thread->blocks.items[overlay->next_block] : (struct block){ 0 };
			if (wait)
				block = (struct block){ .woken_ns = block.woken_ns, .object = wait->object, .stack = wait->stack,
							.call = CALL_MESSAGE, .cause = CAUSE_OUTSIDE };
			block.from_ns = part.from_ns;
			block.woken_ns = CLAMP(block.woken_ns, part.from_ns, part.to_ns);
			block.to_ns = part.to_ns;
			if (gap->is_block)
				vec_push(&overlay->blocks, block);
		}
		if (gap->to_ns > to_ns)
			break;
		overlay->cpu = gap->cpu;
		overlay->next_block += gap->is_block;
	}
	overlay->time_ns = to_ns;
}

static void replace(struct overlay *overlay, int64_t to_ns, const struct event *wait, struct block block)
{
	if (to_ns <= overlay->time_ns)
		return;
	block.from_ns = overlay->time_ns;
	block.woken_ns = block.to_ns = to_ns;
	block.object = wait->object;
	block.stack = wait->stack;
	block.call = CALL_MESSAGE;
	move_on(overlay, to_ns, false, NULL);
	vec_push(&overlay->gaps, (struct gap){ block.from_ns, to_ns, overlay->cpu, true });
	vec_push(&overlay->blocks, block);
}

static void overlay_call(struct draft *draft, struct overlay *overlay, const struct event *wait)
{
	struct messages *messages = &draft->model->messages;
	struct message_call *call = &messages->calls.items[wait->value];
	const struct message_call *cause = &messages->calls.items[call->cause];
	move_on(overlay, call->from_ns, true, NULL);
	if (call->cause)
		replace(overlay, call->ready_ns, wait,
			(struct block){ .waker_ns = cause->from_ns, .waker = cause->thread, .cause = CAUSE_THREAD });
	if (call->state >= WAIT_UNRECORDED) {
		call->ready_ns = call->to_ns;
		replace(overlay, call->to_ns, wait,
			(struct block){ .cause = call->state == WAIT_UNFINISHED ? CAUSE_THREAD : CAUSE_OUTSIDE });
	}
	move_on(overlay, call->to_ns, true, wait);
	struct rank *rank = &messages->ranks.items[call->rank];
	int64_t waited_ns = call->ready_ns - call->from_ns;
	rank->waited_ns = MIN(rank->waited_ns + waited_ns, INT64_MAX / 2);
	rank->spun_ns = MIN(rank->spun_ns + waited_ns - time_off_core_ns(draft, call->thread, call->from_ns, call->ready_ns, true),
			    INT64_MAX / 2);
}

void make_message_blocks(struct draft *draft)
{
	struct model *model = draft->model;
	threads_each(thread, model) {
		struct draft_thread *known = draft_of(draft, thread);
		vec_each(block, &thread->blocks)
			if (model->objects.items[block->object].is_forwarded && block->cause == CAUSE_OUTSIDE)
				block->cause = CAUSE_THREAD;
		struct overlay overlay = { .thread = thread, .known = known, .cpu = known->first_cpu };
		vec_each(event, &thread->events)
			if (is_message_wait(event))
				overlay_call(draft, &overlay, event);
		move_on(&overlay, INT64_MAX, true, NULL);
		vec_deinit(&known->gaps);
		vec_deinit(&thread->blocks);
		known->gaps = (__typeof__(known->gaps)){ overlay.gaps.items, overlay.gaps.count, overlay.gaps.capacity };
		thread->blocks = (__typeof__(thread->blocks)){ overlay.blocks.items, overlay.blocks.count, overlay.blocks.capacity };
	}
}
