#include "load/draft.h"

#include "base/memory.h"

#include <string.h>

uint32_t draft_add_thread(struct draft *draft)
{
	vec_push(&draft->model->threads, (struct thread){ .name = "" });
	vec_extend(&draft->threads, draft->model->threads.count);
	return (uint32_t)draft->model->threads.count - 1;
}

void draft_thread_deinit(struct draft_thread *thread)
{
	vec_deinit(&thread->switches);
	vec_deinit(&thread->clocks);
	vec_deinit(&thread->gaps);
}

// Merges the sorted runs before and from `middle`, copying only the part of the second that is out of place.
static void merge(char *items, size_t middle, size_t count, size_t item_bytes)
{
	const char *last_of_first = items + (middle - 1) * item_bytes;
	size_t moving = 0;
	while (middle + moving < count && compare_times(items + (middle + moving) * item_bytes, last_of_first) < 0)
		moving++;
	if (!moving)
		return;
	char *second = must_realloc(NULL, moving, item_bytes);
	memcpy(second, items + middle * item_bytes, moving * item_bytes);
	while (moving) {
		char *to = items + (middle + moving - 1) * item_bytes;
		if (middle && compare_times(items + (middle - 1) * item_bytes, second + (moving - 1) * item_bytes) > 0)
			memcpy(to, items + --middle * item_bytes, item_bytes);
		else
			memcpy(to, second + --moving * item_bytes, item_bytes);
	}
	free(second);
}

void sort_items_by_time(void *items, size_t count, size_t item_bytes)
{
	size_t sorted = 1;
	while (sorted < count && item_time_ns((char *)items + (sorted - 1) * item_bytes) <=
					 item_time_ns((char *)items + sorted * item_bytes))
		sorted++;
	if (sorted >= count)
		return;
	for (size_t width = 1; width < count; width *= 2)
		for (size_t first = 0; first + width < count; first += 2 * width)
			merge((char *)items + first * item_bytes, width, MIN(2 * width, count - first), item_bytes);
}
