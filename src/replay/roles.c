#include "replay/roles.h"

// If tasks went to whoever was free, a thread with this many would all but surely have had one of the usual kind.
enum {
	MANY_TASKS = 24
};

struct sighting {
	uint32_t thread, function;
};

typedef VEC(struct sighting) sighting_vec;

// The middle sample of each task that has any.
static sighting_vec sight(const struct model *model, const work_vec *tasks)
{
	sighting_vec sightings = { 0 };
	vec_each(task, tasks) {
		const struct thread *thread = &model->threads.items[task->thread];
		size_t first = count_until(&thread->samples, task->from_ns);
		size_t end = count_until(&thread->samples, task->to_ns);
		if (first >= end)
			continue;
		uint32_t stack = stack_owner(&model->code, thread->samples.items[(first + end) / 2].stack);
		vec_push(&sightings, (struct sighting){ task->thread, stack_frame(&model->code, stack)->function });
	}
	return sightings;
}

bool roles_differ(const struct model *model, const work_vec *tasks)
{
	sighting_vec sightings = sight(model, tasks);
	struct map by_thread = { 0 }, by_both = { 0 }, runners = { 0 };
	size_t busy_count = 0;
	vec_each(seen, &sightings) {
		map_add(&by_thread, seen->thread, 0, 1);
		busy_count += map_get(&by_thread, seen->thread, 0) == MANY_TASKS;
	}
	vec_each(seen, &sightings) {
		if (map_get(&by_thread, seen->thread, 0) < MANY_TASKS)
			continue;
		map_add(&runners, seen->function, 0, !map_get(&by_both, seen->thread, seen->function));
		map_add(&by_both, seen->thread, seen->function, 1);
	}
	bool differ = false;
	vec_each(seen, &sightings)
		differ |= 2 * map_get(&by_both, seen->thread, seen->function) > map_get(&by_thread, seen->thread, 0) &&
			  map_get(&runners, seen->function, 0) < busy_count;
	map_deinit(&runners);
	map_deinit(&by_both);
	map_deinit(&by_thread);
	vec_deinit(&sightings);
	return differ;
}
