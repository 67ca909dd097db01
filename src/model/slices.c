#include "model/slices.h"

#include "model/model.h"

static const struct slice *still_open(const slice_vec *slices, const struct slice *slice, int64_t time_ns)
{
	while (slice && slice->to_ns <= time_ns)
		slice = slice_outer(slices, slice);
	return slice;
}

const struct slice *slices_at(const slice_vec *slices, int64_t time_ns)
{
	size_t begun = count_until(slices, time_ns);
	return begun ? still_open(slices, &slices->items[begun - 1], time_ns) : NULL;
}

struct slice_walk slice_walk_over(const slice_vec *slices, int64_t from_ns, int64_t to_ns)
{
	size_t begun = count_until(slices, from_ns);
	return (struct slice_walk){ .to_ns = from_ns,
				    .slice = begun ? &slices->items[begun - 1] : NULL,
				    .slices = slices,
				    .begun = begun,
				    .end_ns = to_ns };
}

bool slice_walk_next(struct slice_walk *walk)
{
	const slice_vec *slices = walk->slices;
	walk->from_ns = walk->to_ns;
	if (walk->from_ns >= walk->end_ns)
		return false;
	while (walk->begun < slices->count && slices->items[walk->begun].from_ns <= walk->from_ns)
		walk->slice = &slices->items[walk->begun++];
	walk->slice = still_open(slices, walk->slice, walk->from_ns);
	walk->to_ns = walk->slice ? MIN(walk->slice->to_ns, walk->end_ns) : walk->end_ns;
	if (walk->begun < slices->count)
		walk->to_ns = MIN(walk->to_ns, slices->items[walk->begun].from_ns);
	return true;
}
