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

// Merges the sorted runs before and from `middle`. Only the part of the second that is out of place is copied, and the
// first moves in stretches, so that adding a few items to many costs little more than a memmove.
static void merge(char *items, size_t middle, size_t count, size_t item_bytes)
{
	size_t moving = count_items_until(items + middle * item_bytes, count - middle, item_bytes,
					  item_time_ns(items + (middle - 1) * item_bytes) - 1);
	if (!moving)
		return;
	char *second = must_realloc(NULL, moving, item_bytes);
	memcpy(second, items + middle * item_bytes, moving * item_bytes);
	for (; moving; moving--) {
		const char *item = second + (moving - 1) * item_bytes;
		size_t staying = middle;
		while (staying && item_time_ns(items + (staying - 1) * item_bytes) > item_time_ns(item))
			staying--;
		memmove(items + (staying + moving) * item_bytes, items + staying * item_bytes,
			(middle - staying) * item_bytes);
		middle = staying;
		memcpy(items + (middle + moving - 1) * item_bytes, item, item_bytes);
	}
	free(second);
}

void sort_items_by_time(void *items, size_t count, size_t item_bytes)
{
	VEC(size_t) ends = { 0 }; // Of the runs that are in order already.
	for (size_t i = 1; i < count; i++)
		if (item_time_ns((char *)items + (i - 1) * item_bytes) > item_time_ns((char *)items + i * item_bytes))
			vec_push(&ends, i);
	if (ends.count)
		vec_push(&ends, count);
	for (; ends.count > 1; ends.count = (ends.count + 1) / 2) {
		for (size_t run = 0, first = 0; run < ends.count; run += 2) {
			size_t end = ends.items[MIN(run + 1, ends.count - 1)];
			merge((char *)items + first * item_bytes, ends.items[run] - first, end - first, item_bytes);
			first = ends.items[run / 2] = end;
		}
	}
	vec_deinit(&ends);
}
