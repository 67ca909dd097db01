#include "analysis/views/source.h"

#include <string.h>

static int compare_places(const void *left, const void *right)
{
	const struct source_line *a = left;
	const struct source_line *b = right;
	if (a->file == b->file)
		return COMPARE(a->line, b->line);
	return a->file && b->file ? strcmp(a->file, b->file) : COMPARE(!a->file, !b->file);
}

void source_lines_init(source_lines *lines, const struct profile *profile, uint32_t function)
{
	const struct code *code = &profile->model->code;
	struct map numbers = { 0 };
	u32_vec counted_for = { 0 };
	*lines = (source_lines){ 0 };
	vec_each(stack, &profile->stacks) {
		for (uint32_t at = *stack; at; at = stack_caller(code, at)) {
			const struct frame *frame = stack_frame(code, at);
			if (frame->function != function)
				continue;
			const char *file = frame->line ? frame->file : NULL;
			size_t index = map_number(&numbers, (uintptr_t)file, frame->line) - 1;
			vec_extend(lines, index + 1);
			vec_extend(&counted_for, index + 1);
			struct source_line *line = &lines->items[index];
			line->file = file;
			line->line = frame->line;
			line->self_ns += at == *stack ? profile->stack_ns[*stack] : 0;
			line->total_ns += counted_for.items[index] != *stack ? profile->stack_ns[*stack] : 0;
			counted_for.items[index] = *stack;
		}
	}
	vec_sort(lines, compare_places);
	vec_deinit(&counted_for);
	map_deinit(&numbers);
}
