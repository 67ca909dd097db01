// Other tools' traces state exactly when a thread was in which piece of code, where ours has samples.
#pragma once

#include "base/vec.h"

#include <stdbool.h>

struct slice {
	int64_t from_ns, to_ns;
	uint32_t stack;
	uint32_t outer; // The index of the slice that it lies directly in, plus one; or 0.
};

// By their beginnings, each before those inside it. Two slices either nest or do not overlap.
typedef VEC(struct slice) slice_vec;

// The innermost slice that has begun by then and not ended, or NULL.
const struct slice *slices_at(const slice_vec *slices, int64_t time_ns);

static inline const struct slice *slice_outer(const slice_vec *slices, const struct slice *slice)
{
	return slice->outer ? &slices->items[slice->outer - 1] : NULL;
}

// Cuts a range of time into stretches in which no slice begins or ends:
//
//	for (struct slice_walk walk = slice_walk_over(slices, from_ns, to_ns); slice_walk_next(&walk);)
struct slice_walk {
	int64_t from_ns, to_ns;    // Of the stretch.
	const struct slice *slice; // The innermost in it, or NULL.
	const slice_vec *slices;
	size_t begun;
	int64_t end_ns;
};

struct slice_walk slice_walk_over(const slice_vec *slices, int64_t from_ns, int64_t to_ns);
bool slice_walk_next(struct slice_walk *walk);
