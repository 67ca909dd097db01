#include "load/tasks/lineage.h"

#include <string.h>

enum {
	MAX_REGIONS = 64
};

void lineage_deinit(struct lineage *lineage)
{
	map_deinit(&lineage->grafts);
	map_deinit(&lineage->origins);
	map_deinit(&lineage->whole_stacks);
	map_deinit(&lineage->sites);
	map_deinit(&lineage->regions);
}

uint32_t outermost_of(const struct code *code, uint32_t stack)
{
	while (stack_caller(code, stack))
		stack = stack_caller(code, stack);
	return stack;
}

static bool is_called_by_runtime(const struct code *code, uint32_t stack)
{
	if (stack_module(code, stack)->is_system)
		return false;
	do
		stack = stack_caller(code, stack);
	while (stack && stack_module(code, stack)->is_system && !stack_module(code, stack)->is_task_runtime);
	return stack_module(code, stack)->is_task_runtime;
}

// Tasks that are not recorded run inside those that are, so the innermost call from the runtime may be one of theirs.
static uint32_t find_body(const struct code *code, uint32_t stack, uint32_t body)
{
	uint32_t innermost = 0;
	for (uint32_t at = stack; at; at = stack_caller(code, at)) {
		if (!is_called_by_runtime(code, at))
			continue;
		if (!body || stack_frame(code, at)->function == body)
			return at;
		innermost = innermost ?: at;
	}
	return innermost ?: code->stacks.items[stack].is_cut ? outermost_of(code, stack) : 0;
}

// Clang gives the bodies of all constructs the same few names, from version 17 on after that of the function around
// them.
static bool is_outlined(const struct code *code, uint32_t frame)
{
	const char *name = code->functions.items[code->frames.items[frame].function].name;
	return strstr(name, ".omp_") != NULL;
}

static uint32_t graft(struct code *code, uint32_t origin, uint32_t first, uint32_t stack)
{
	u32_vec frames = { 0 };
	for (uint32_t at = stack; at != stack_caller(code, first); at = stack_caller(code, at))
		if (!frames.count || !is_outlined(code, code->stacks.items[at].frame) ||
		    !is_outlined(code, *vec_last(&frames)))
			vec_push(&frames, code->stacks.items[at].frame);
	for (size_t i = frames.count; i--;) {
		uint32_t frame = frames.items[i];
		if (is_outlined(code, frame)) {
			struct frame renamed = code->frames.items[frame];
			renamed.function = stack_owner_function(code, origin);
			frame = code_frame(code, renamed);
		}
		origin = code_stack(code, origin, frame, false);
	}
	vec_deinit(&frames);
	return origin;
}

uint32_t lineage_graft(struct lineage *lineage, uint32_t origin, uint32_t body, uint32_t stack)
{
	if (!origin || !stack)
		return stack;
	uint32_t grafted = (uint32_t)map_get(&lineage->grafts, map_pair(origin, body), stack);
	if (grafted)
		return grafted;
	struct code *code = &lineage->model->code;
	uint32_t first = find_body(code, stack, body);
	grafted = first ? graft(code, origin, first, stack) : stack;
	if (!code->stacks.items[grafted].site)
		code->stacks.items[grafted].site = code->stacks.items[stack].site;
	map_set(&lineage->grafts, map_pair(origin, body), stack, grafted);
	return grafted;
}

static uint32_t whole_stack(struct lineage *lineage, uint32_t stack, uint32_t function)
{
	uint32_t site = lineage->model->code.stacks.items[stack].site ?: stack;
	if (site != stack)
		map_set(&lineage->whole_stacks, site, function, stack);
	return (uint32_t)map_get(&lineage->whole_stacks, site, function) ?: stack;
}

uint32_t lineage_call(struct lineage *lineage, uint32_t origin, uint32_t body, uint32_t stack)
{
	return lineage_graft(lineage, origin, body, whole_stack(lineage, stack, 0));
}

// Keeps the first call of each function, so that a target still has all that lies beneath it, and the fork itself.
static uint32_t fold(struct code *code, uint32_t stack)
{
	u32_vec frames = { 0 };
	struct map seen = { 0 };
	bool is_cut = code->stacks.items[stack].is_cut;
	for (uint32_t at = stack_owner(code, stack); at; at = stack_caller(code, at))
		vec_push(&frames, code->stacks.items[at].frame);
	uint32_t folded = 0;
	for (size_t i = frames.count; i--;) {
		uint32_t function = code->frames.items[frames.items[i]].function;
		size_t count = seen.count;
		if (!i && folded && stack_frame(code, folded)->function == function)
			folded = stack_caller(code, folded);
		if (map_number(&seen, function, 0) > count || !i)
			folded = code_stack(code, folded, frames.items[i], is_cut);
	}
	vec_deinit(&frames);
	map_deinit(&seen);
	return folded;
}

// GCC names the body of a construct after the function around it. Returns 0 for any other function.
static uint32_t function_around(struct code *code, uint32_t body)
{
	struct function around = code->functions.items[body];
	const char *suffix = strstr(around.name, "._omp_fn.");
	if (!suffix)
		return 0;
	around.name = string_set_format(&code->texts, "%.*s", (int)(suffix - around.name), around.name);
	return code_function(code, around);
}

// A function that ends in a construct may jump to the runtime, and so be gone from the stack.
static uint32_t with_tail_caller(struct code *code, uint32_t origin, uint32_t function)
{
	struct frame first = *stack_frame(code, outermost_of(code, function)), last = *stack_frame(code, origin);
	first.function = function_around(code, first.function);
	bool is_there = first.function == (function_around(code, last.function) ?: last.function) ||
			(first.line && first.file == last.file && first.line == last.line);
	return first.function && !is_there ? code_stack(code, origin, code_frame(code, first), false) : origin;
}

uint32_t lineage_origin(struct lineage *lineage, uint32_t origin, uint32_t body, uint32_t stack, uint32_t function)
{
	if (!stack)
		return origin;
	struct code *code = &lineage->model->code;
	stack = whole_stack(lineage, stack, function);
	uint32_t found = (uint32_t)map_get(&lineage->origins, map_pair(origin, body), map_pair(stack, function));
	if (!found) {
		found = stack_owner(code, lineage_graft(lineage, origin, body, stack));
		found = fold(code, with_tail_caller(code, found, function));
		map_set(&lineage->origins, map_pair(origin, body), map_pair(stack, function), found);
	}
	return found;
}

// GCC gives the line of a construct to the first instruction of its body.
static uint32_t frame_of_site(struct code *code, uint32_t origin, uint32_t function)
{
	struct frame frame = *stack_frame(code, origin);
	const struct frame *first = stack_frame(code, outermost_of(code, function));
	if (first->line && !first->is_standard) {
		frame.file = first->file;
		frame.line = first->line;
	}
	frame.function = function_around(code, frame.function) ?: frame.function;
	frame.is_spinning = frame.is_atomic = false;
	return code_frame(code, frame);
}

uint32_t lineage_site(struct lineage *lineage, uint32_t origin, uint32_t function, uint32_t parent)
{
	struct code *code = &lineage->model->code;
	struct tasks *tasks = &lineage->model->tasks;
	uint64_t key = map_pair(code->stacks.items[origin].frame, function);
	uint32_t site = (uint32_t)map_get(&lineage->sites, key, 0);
	if (site)
		return site;
	uint32_t stack = origin ? code_stack(code, 0, frame_of_site(code, origin, function), true) : 0;
	const struct frame *frame = stack_frame(code, stack);
	// Copies of a construct that was inlined, or instantiated, are one.
	uint64_t place[2] = { frame->line ? (uintptr_t)frame->file : stack, 1 + (uint64_t)frame->line };
	site = (uint32_t)map_get(&lineage->sites, place[0], place[1]);
	if (!site) {
		site = (uint32_t)tasks->sites.count;
		vec_push(&tasks->sites, (struct task_site){ stack, parent });
		map_set(&lineage->sites, place[0], place[1], site);
	}
	map_set(&lineage->sites, key, 0, site);
	return site;
}

uint32_t lineage_enter(struct lineage *lineage, uint32_t regions, uint32_t label)
{
	struct tasks *tasks = &lineage->model->tasks;
	size_t depth = 0;
	for (uint32_t at = regions; at; at = tasks->regions.items[at].outer)
		if (tasks->regions.items[at].label == label || ++depth == MAX_REGIONS)
			return regions;
	uint32_t number = map_number(&lineage->regions, regions, label);
	if (number == tasks->regions.count)
		vec_push(&tasks->regions, (struct open_region){ regions, label });
	return number;
}

uint32_t lineage_enter_all(struct lineage *lineage, uint32_t regions, uint32_t others)
{
	const struct tasks *tasks = &lineage->model->tasks;
	if (!regions)
		return others;
	for (; others; others = tasks->regions.items[others].outer)
		regions = lineage_enter(lineage, regions, tasks->regions.items[others].label);
	return regions;
}
