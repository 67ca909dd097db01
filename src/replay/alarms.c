#include "replay/alarms.h"

#include "base/memory.h"

void alarms_init(struct alarms *alarms, size_t runner_count)
{
	*alarms = (struct alarms){ .by_runner = must_calloc(runner_count, sizeof *alarms->by_runner) };
	while (alarms->runner_mask < runner_count)
		alarms->runner_mask = 2 * alarms->runner_mask + 1;
}

void alarms_deinit(struct alarms *alarms)
{
	free(alarms->keys);
	free(alarms->by_runner);
	vec_deinit(&alarms->free_leaves);
}

// The tree is only as large as the most alarms that were ever set at once.
static void double_leaves(struct alarms *alarms)
{
	size_t used = alarms->leaf_count;
	size_t count = alarms->leaf_count = used ? 2 * used : 1;
	uint64_t *keys = alarms->keys = must_realloc(alarms->keys, 2 * count, sizeof *keys);
	for (size_t i = 0; i < count; i++) {
		keys[count + i] = i < used ? keys[used + i] : UINT64_MAX;
		if (i < used)
			alarms->by_runner[keys[count + i] & alarms->runner_mask].leaf = (uint32_t)(count + i);
		else
			vec_push(&alarms->free_leaves, (uint32_t)(count + i));
	}
	for (size_t node = count; --node;)
		keys[node] = MIN(keys[2 * node], keys[2 * node + 1]);
}

uint32_t alarms_free_leaf(struct alarms *alarms)
{
	if (!alarms->free_leaves.count)
		double_leaves(alarms);
	return alarms->free_leaves.items[--alarms->free_leaves.count];
}
