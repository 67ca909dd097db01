#include "replay/roles.h"

enum {
	// If tasks went to whoever was free, a thread with this many would all but surely have had one of the usual
	// kind.
	MANY_TASKS = 24,
	MAX_ROLES = 8,
};

struct sighting {
	int64_t time_ns;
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
		uint32_t function = stack_owner_function(&model->code, thread->samples.items[(first + end) / 2].stack);
		vec_push(&sightings, (struct sighting){ task->from_ns, task->thread, function });
	}
	return sightings;
}

// Whether some thread took many tasks while the function's were being taken, and none of those.
static bool is_shunned(const sighting_vec *sightings, uint32_t function, const struct map *by_both)
{
	int64_t from_ns = INT64_MAX, to_ns = 0;
	vec_each(seen, sightings) {
		from_ns = seen->function == function ? MIN(from_ns, seen->time_ns) : from_ns;
		to_ns = seen->function == function ? MAX(to_ns, seen->time_ns) : to_ns;
	}
	struct map others = { 0 };
	bool is_found = false;
	vec_each(seen, sightings) {
		if (seen->time_ns < from_ns || seen->time_ns > to_ns || map_get(by_both, seen->thread, function))
			continue;
		map_add(&others, seen->thread, 0, 1);
		is_found |= map_get(&others, seen->thread, 0) >= MANY_TASKS;
	}
	map_deinit(&others);
	return is_found;
}

bool roles_differ(const struct model *model, const work_vec *tasks)
{
	sighting_vec sightings = sight(model, tasks);
	struct map by_thread = { 0 }, by_both = { 0 }, tried = { 0 };
	vec_each(seen, &sightings) {
		map_add(&by_thread, seen->thread, 0, 1);
		map_add(&by_both, seen->thread, seen->function, 1);
	}
	bool differ = false;
	vec_each(seen, &sightings) {
		uint64_t count = map_get(&by_thread, seen->thread, 0);
		if (count < MANY_TASKS || 2 * map_get(&by_both, seen->thread, seen->function) <= count ||
		    tried.count == MAX_ROLES || map_get(&tried, seen->function, 0))
			continue;
		map_set(&tried, seen->function, 0, 1);
		differ |= is_shunned(&sightings, seen->function, &by_both);
	}
	map_deinit(&tried);
	map_deinit(&by_both);
	map_deinit(&by_thread);
	vec_deinit(&sightings);
	return differ;
}
