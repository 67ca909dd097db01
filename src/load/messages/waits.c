// Makes blocks of the time that calls waited for other ranks. MPI libraries spin, so the kernel saw no such blocks.
#include "load/overlay.h"

static void replace(struct overlay *overlay, int64_t to_ns, const struct event *wait, struct block block)
{
	block.woken_ns = block.to_ns = to_ns;
	overlay_replace(overlay, wait, block);
}

static void overlay_call(struct draft *draft, struct overlay *overlay, const struct event *wait)
{
	struct messages *messages = &draft->model->messages;
	struct message_call *call = &messages->calls.items[wait->value];
	const struct message_call *cause = &messages->calls.items[call->cause];
	overlay_keep(overlay, call->from_ns, NULL);
	if (call->cause)
		replace(overlay, call->ready_ns, wait,
			(struct block){ .waker_ns = cause->from_ns, .waker = cause->thread, .cause = CAUSE_THREAD });
	if (call->state >= WAIT_UNRECORDED) {
		call->ready_ns = call->to_ns;
		replace(overlay, call->to_ns, wait,
			(struct block){ .cause = call->state == WAIT_UNFINISHED ? CAUSE_THREAD : CAUSE_OUTSIDE });
	}
	overlay_keep(overlay, call->to_ns, wait);
	struct rank *rank = &messages->ranks.items[call->rank];
	int64_t waited_ns = call->ready_ns - call->from_ns;
	rank->waited_ns = MIN(rank->waited_ns + waited_ns, INT64_MAX / 2);
	rank->spun_ns = MIN(rank->spun_ns + waited_ns -
				    time_off_core_ns(draft, call->thread, call->from_ns, call->ready_ns, true),
			    INT64_MAX / 2);
}

void make_message_blocks(struct draft *draft)
{
	struct model *model = draft->model;
	threads_each(thread, model) {
		vec_each(block, &thread->blocks)
			if (model->objects.items[block->object].is_forwarded && block->cause == CAUSE_OUTSIDE)
				block->cause = CAUSE_THREAD;
		struct overlay overlay;
		overlay_begin(&overlay, draft, thread);
		vec_each(event, &thread->events)
			if (is_message_wait(event))
				overlay_call(draft, &overlay, event);
		overlay_finish(&overlay);
	}
}
