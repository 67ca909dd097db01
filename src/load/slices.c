// Brings a thread's slices into the shape that the model promises, and cuts them to the kept part.
#include "load/draft.h"

void settle_slices(struct thread *thread)
{
	slice_vec *slices = &thread->slices;
	size_t kept = 0;
	uint32_t open = 0;
	vec_each(each, slices) {
		struct slice slice = *each;
		if (slice.from_ns > thread->to_ns ||
		    (slice.from_ns < thread->from_ns && slice.to_ns <= thread->from_ns))
			continue;
		slice.from_ns = MAX(slice.from_ns, thread->from_ns);
		while (open && slices->items[open - 1].to_ns <= slice.from_ns)
			open = slices->items[open - 1].outer;
		slice.to_ns = MIN(slice.to_ns, open ? slices->items[open - 1].to_ns : thread->to_ns);
		slice.outer = open;
		slices->items[kept++] = slice;
		open = (uint32_t)kept;
	}
	slices->count = kept;
}

void settle_origin(struct draft *draft)
{
	struct model *model = draft->model;
	bool has_slices = false, is_sampled = !model->origin.format;
	threads_each(thread, model) {
		has_slices |= thread->slices.count > 0;
		is_sampled |= thread->samples.count || draft_of(draft, thread)->switches.count;
	}
	model->origin.is_exact = has_slices || !is_sampled;
	if (model->origin.format && model->code.stacks.count == 1)
		model->origin.lacks |= CONTENT_CODE;
	if (model->origin.format && !has_ranks(&model->messages))
		model->origin.lacks |= CONTENT_MESSAGES;
	if (model->origin.is_exact)
		model->origin.gap_stack = code_placeholder_stack(&model->code, 0, "[between slices]");
}
