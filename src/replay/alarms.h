// A set of runners, each with a time, that knows whose is the earliest. A replay spends most of its time here, so this
// is a tournament rather than a heap: a change climbs one path of fixed length, with no branch to mispredict.
#pragma once

#include "base/vec.h"

#include <string.h>

struct alarms {
	size_t count;
	// Node 1 is the root, and the leaves begin at `leaf_count`. A key is the time's bits, which sort as the time
	// does, with the runner in place of the last few.
	uint64_t *keys;
	size_t leaf_count;
	uint64_t runner_mask;
	struct alarm {
		double time;
		uint32_t leaf;
	} * by_runner;
	u32_vec free_leaves;
	uint32_t stale_leaf; // That of the alarm last taken, which most often is set again at once; or 0.
};

void alarms_init(struct alarms *alarms, size_t runner_count);
void alarms_deinit(struct alarms *alarms);

// For alarms_add().
uint32_t alarms_free_leaf(struct alarms *alarms);

static inline void alarms_set_leaf(struct alarms *alarms, size_t node, uint64_t key)
{
	uint64_t *keys = alarms->keys;
	for (keys[node] = key; node > 1; keys[node /= 2] = key)
		key = MIN(key, keys[node ^ 1]);
}

// The time is not negative, and the runner has no other.
static inline void alarms_add(struct alarms *alarms, uint32_t runner, double time)
{
	uint32_t leaf = alarms->stale_leaf ? alarms->stale_leaf : alarms_free_leaf(alarms);
	uint64_t bits;
	memcpy(&bits, &time, sizeof bits);
	alarms->stale_leaf = 0;
	alarms->count++;
	alarms->by_runner[runner] = (struct alarm){ time, leaf };
	alarms_set_leaf(alarms, leaf, (bits & ~alarms->runner_mask) | runner);
}

// The earliest time, or infinity. Of times that are equal to within rounding, that of the lowest runner.
static inline double alarms_earliest(struct alarms *alarms)
{
	if (alarms->stale_leaf) {
		alarms_set_leaf(alarms, alarms->stale_leaf, UINT64_MAX);
		vec_push(&alarms->free_leaves, alarms->stale_leaf);
		alarms->stale_leaf = 0;
	}
	return alarms->count ? alarms->by_runner[alarms->keys[1] & alarms->runner_mask].time : __builtin_inf();
}

// Removes the alarm that alarms_earliest() has just found, and returns its runner.
static inline uint32_t alarms_take(struct alarms *alarms)
{
	uint32_t runner = (uint32_t)(alarms->keys[1] & alarms->runner_mask);
	alarms->stale_leaf = alarms->by_runner[runner].leaf;
	alarms->count--;
	return runner;
}
