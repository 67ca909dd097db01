// Groups the threads that play one role. The entry function is not enough: pigz, C++ and Rust start all threads in one.
#include "base/memory.h"
#include "replay/planner.h"

enum {
	// An object is known only by its family unless it has this many uses, and one in so many of some thread's.
	COMMON_USES = 16,
	COMMON_ONE_IN = 10,
	MAX_GROUPS_COMPARED = 32,
	TRUNK_STACKS = 64, // How many samples, and how many waits, are looked at.
	MIN_TRUNK_STACKS = 3,
};
// Threads that run different code must be much more alike: the stages of a pipeline touch the same buffers.
#define SAME_ROLE_OVERLAP 0.7
#define SAME_ROLE_OVERLAP_IN_OTHER_CODE 0.9

struct role {
	struct map habits; // (object, site) to how often.
	double total;
	uint32_t entry;
	u32_vec trunk; // The functions that all its stacks begin with, outermost first. Empty if it has too few.
};

static void narrow_trunk(const struct code *code, uint32_t stack, u32_vec *trunk, size_t *stacks_seen)
{
	if (!stack || code->stacks.items[stack].is_cut)
		return;
	size_t depth = 0;
	for (uint32_t outer = stack; outer; outer = stack_caller(code, outer))
		depth++;
	bool is_first = !(*stacks_seen)++;
	if (is_first)
		vec_extend(trunk, depth);
	trunk->count = MIN(trunk->count, depth);
	for (; depth--; stack = stack_caller(code, stack)) {
		if (is_first)
			trunk->items[depth] = stack_frame(code, stack)->function;
		else if (depth < trunk->count && trunk->items[depth] != stack_frame(code, stack)->function)
			trunk->count = depth;
	}
}

static u32_vec trunk_of(const struct model *model, const struct thread *thread)
{
	u32_vec trunk = { 0 };
	size_t seen = 0;
	for (size_t i = 0; i < thread->samples.count; i += thread->samples.count / TRUNK_STACKS + 1)
		narrow_trunk(&model->code, thread->samples.items[i].stack, &trunk, &seen);
	for (size_t i = 0; i < thread->blocks.count; i += thread->blocks.count / TRUNK_STACKS + 1)
		narrow_trunk(&model->code, thread->blocks.items[i].stack, &trunk, &seen);
	if (seen < MIN_TRUNK_STACKS)
		trunk.count = 0;
	return trunk;
}

static bool trunks_part(const u32_vec *a, const u32_vec *b)
{
	for (size_t i = 0; i < MIN(a->count, b->count); i++)
		if (a->items[i] != b->items[i])
			return true;
	return false;
}

static void role_deinit(struct role *role)
{
	map_deinit(&role->habits);
	vec_deinit(&role->trunk);
}

static bool is_habit(const struct model *model, const struct event *event)
{
	return event_lock_taken(model, event)
		       ? event->call != CALL_CONDITION
		       : event->kind == EVENT_RESUME && (event->call == CALL_READ || event->call == CALL_WRITE);
}

static struct role role_of(const struct model *model, const struct thread *thread, const bool *is_common)
{
	struct role role = { .entry = thread->entry, .trunk = trunk_of(model, thread) };
	size_t stride = (thread->events.count >> 16) | 1;
	for (size_t i = 0; i < thread->events.count; i += stride) {
		const struct event *event = &thread->events.items[i];
		if (!is_habit(model, event))
			continue;
		uint32_t object = is_common[event->object] ? event->object : event_object(model, event)->family;
		map_add(&role.habits, object, event_site(model, event), 1);
		role.total++;
	}
	return role;
}

static bool is_same_role(const struct role *a, const struct role *b)
{
	if (a->entry != b->entry || !a->total || !b->total)
		return a->entry == b->entry && a->total == b->total;
	double overlap = 0;
	map_each(habit, &a->habits)
		overlap += MIN((double)habit->value / a->total,
			       (double)map_get(&b->habits, habit->a, habit->b) / b->total);
	return overlap >= (trunks_part(&a->trunk, &b->trunk) ? SAME_ROLE_OVERLAP_IN_OTHER_CODE : SAME_ROLE_OVERLAP);
}

// By object. Which of many buffers a thread happened to get says nothing of its role.
static bool *find_common(const struct model *model)
{
	uint32_t *uses = must_calloc(model->objects.count, sizeof *uses);
	uint32_t *own_uses = must_calloc(model->objects.count, sizeof *own_uses);
	bool *is_common = must_calloc(model->objects.count, sizeof *is_common);
	u32_vec used = { 0 };
	threads_each(thread, model) {
		size_t total = 0;
		vec_each(event, &thread->events) {
			if (!is_habit(model, event))
				continue;
			total++;
			if (!own_uses[event->object]++)
				vec_push(&used, event->object);
		}
		vec_each(object, &used) {
			is_common[*object] |= COMMON_ONE_IN * (size_t)own_uses[*object] >= total;
			uses[*object] += own_uses[*object];
			own_uses[*object] = 0;
		}
		used.count = 0;
	}
	for (size_t object = 0; object < model->objects.count; object++)
		is_common[object] &= uses[object] >= COMMON_USES;
	vec_deinit(&used);
	free(uses);
	free(own_uses);
	return is_common;
}

void group_threads(struct planner *planner)
{
	const struct model *model = planner->model;
	bool *is_common = find_common(model);
	VEC(struct role) roles = { 0 };
	threads_each(thread, model) {
		struct role role = role_of(model, thread, is_common);
		size_t group = roles.count;
		for (size_t back = 1; back <= MIN(roles.count, MAX_GROUPS_COMPARED) && group == roles.count; back++)
			if (is_same_role(&role, &roles.items[roles.count - back]))
				group = roles.count - back;
		planner->notes[thread_number(model, thread)].group = (uint32_t)group;
		if (group == roles.count)
			vec_push(&roles, role);
		else
			role_deinit(&role);
	}
	vec_each(role, &roles)
		role_deinit(role);
	vec_deinit(&roles);
	free(is_common);
}
