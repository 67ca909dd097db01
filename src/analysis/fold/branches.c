#include "analysis/fold/branches.h"

struct growth {
	struct branches *branches;
	const struct code *code;
	bool has_lines;
	struct map numbers, of_stacks;
	u32_vec pending;
};

static uint32_t sprout(struct growth *growth, struct branch branch, uint64_t key)
{
	uint32_t number = map_number(&growth->numbers, map_pair(branch.parent, branch.kind), key);
	if (number == growth->branches->all.count)
		vec_push(&growth->branches->all, branch);
	return number;
}

static uint32_t branch_of_stack(struct growth *growth, uint32_t stack)
{
	for (; stack && !map_get(&growth->of_stacks, stack, 0); stack = stack_caller(growth->code, stack))
		vec_push(&growth->pending, stack);
	uint32_t branch = (uint32_t)map_get(&growth->of_stacks, stack, 0);
	for (; growth->pending.count; growth->pending.count--) {
		stack = *vec_last(&growth->pending);
		const struct frame *frame = stack_frame(growth->code, stack);
		branch = sprout(growth, (struct branch){ branch, BRANCH_FUNCTION, .stack = stack }, frame->function);
		if (growth->has_lines && frame->line)
			branch = sprout(growth, (struct branch){ branch, BRANCH_LINE, .stack = stack }, frame->line);
		map_set(&growth->of_stacks, stack, 0, branch);
	}
	return branch;
}

void branches_init(struct branches *branches, const struct code *code, const struct point *points, size_t count,
		   bool has_lines)
{
	*branches = (struct branches){ 0 };
	vec_extend(&branches->all, 1);
	struct growth growth = { branches, code, .has_lines = has_lines };
	for (const struct point *point = points; point < points + count; point++) {
		uint32_t branch = branch_of_stack(&growth, point->stack);
		if (point->is_in_call || point->is_waiting)
			branch = sprout(&growth, (struct branch){ branch, BRANCH_CALL, point->stack, .point = point },
					point->call);
		branches->all.items[branch].weight += point->weight;
		vec_push(&branches->of_points, branch);
	}
	for (size_t i = branches->all.count; i-- > 1;)
		branches->all.items[branches->all.items[i].parent].weight += branches->all.items[i].weight;
	map_deinit(&growth.numbers);
	map_deinit(&growth.of_stacks);
	vec_deinit(&growth.pending);
}

void branches_deinit(struct branches *branches)
{
	vec_deinit(&branches->all);
	vec_deinit(&branches->of_points);
}
