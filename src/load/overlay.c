#include "load/overlay.h"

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

void overlay_begin(struct overlay *overlay, const struct draft *draft, struct thread *thread)
{
	struct draft_thread *known = draft_of(draft, thread);
	*overlay = (struct overlay){ .thread = thread, .known = known, .cpu = known->first_cpu };
}

static void move_on(struct overlay *overlay, int64_t to_ns, bool copies, const struct event *wait)
{
	for (; overlay->next_gap < overlay->known->gaps.count; overlay->next_gap++) {
		const struct gap *gap = &overlay->known->gaps.items[overlay->next_gap];
		struct gap part = { MAX(gap->from_ns, overlay->time_ns), MIN(gap->to_ns, to_ns), gap->cpu,
				    gap->is_block };
		if (copies && (part.from_ns < part.to_ns || (gap->from_ns == gap->to_ns && gap->to_ns <= to_ns))) {
			vec_push(&overlay->gaps, part);
			struct block block = gap->is_block ? overlay->thread->blocks.items[overlay->next_block]
							   : (struct block){ 0 };
			if (wait)
				block = (struct block){ .woken_ns = block.woken_ns,
							.object = wait->object,
							.stack = wait->stack,
							.call = wait->call,
							.cause = CAUSE_OUTSIDE };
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

void overlay_keep(struct overlay *overlay, int64_t to_ns, const struct event *wait)
{
	move_on(overlay, to_ns, true, wait);
}

void overlay_replace(struct overlay *overlay, const struct event *wait, struct block block)
{
	if (block.to_ns <= overlay->time_ns)
		return;
	block.from_ns = overlay->time_ns;
	block.woken_ns = CLAMP(block.woken_ns, block.from_ns, block.to_ns);
	block.object = wait->object;
	block.stack = wait->stack;
	block.call = wait->call;
	move_on(overlay, block.to_ns, false, NULL);
	vec_push(&overlay->gaps, (struct gap){ block.from_ns, block.to_ns, overlay->cpu, true });
	vec_push(&overlay->blocks, block);
}

void overlay_finish(struct overlay *overlay)
{
	struct thread *thread = overlay->thread;
	struct draft_thread *known = overlay->known;
	move_on(overlay, INT64_MAX, true, NULL);
	vec_deinit(&known->gaps);
	vec_deinit(&thread->blocks);
	known->gaps = (__typeof__(known->gaps)){ overlay->gaps.items, overlay->gaps.count, overlay->gaps.capacity };
	thread->blocks =
		(__typeof__(thread->blocks)){ overlay->blocks.items, overlay->blocks.count, overlay->blocks.capacity };
}
