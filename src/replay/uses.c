#include "base/memory.h"
#include "replay/planner.h"

static int compare_uses(const void *left, const void *right)
{
	const struct use *a = left;
	const struct use *b = right;
	if (a->time_ns != b->time_ns)
		return COMPARE(a->time_ns, b->time_ns);
	return COMPARE(map_pair(a->place.thread, a->place.event), map_pair(b->place.thread, b->place.event));
}

use_vec *uses_create(const struct model *model, bool (*is_wanted)(const struct model *, const struct event *))
{
	use_vec *uses = must_calloc(model->objects.count, sizeof *uses);
	threads_each(thread, model)
		vec_each(event, &thread->events)
			if (event->object && is_wanted(model, event))
				vec_push(&uses[event->object],
					 (struct use){ event->time_ns,
						       { thread_number(model, thread),
							 (uint32_t)(event - thread->events.items) } });
	for (size_t i = 1; i < model->objects.count; i++)
		if (uses_are_shared(&uses[i]))
			vec_sort(&uses[i], compare_uses);
	return uses;
}

void uses_destroy(const struct model *model, use_vec *uses)
{
	for (size_t i = 0; i < model->objects.count; i++)
		free(uses[i].items);
	free(uses);
}

bool uses_are_shared(const use_vec *uses)
{
	vec_each(use, uses)
		if (use->place.thread != uses->items[0].place.thread)
			return true;
	return false;
}
