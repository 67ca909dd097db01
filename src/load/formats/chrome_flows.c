#include "load/formats/chrome_flows.h"

#include "model/model.h"

#include <inttypes.h>

static int compare_points(const void *left, const void *right)
{
	const struct flow_point *a = left;
	const struct flow_point *b = right;
	if (a->key != b->key)
		return COMPARE(a->key, b->key);
	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
					: COMPARE(map_pair(a->phase, a->track), map_pair(b->phase, b->track));
}

// A point at the very end of a slice still lies in it, unless another begins there.
static const struct slice *enclosing(const slice_vec *slices, int64_t time_ns)
{
	size_t begun = count_until(slices, time_ns);
	const struct slice *slice = begun ? &slices->items[begun - 1] : NULL;
	while (slice && slice->to_ns < time_ns)
		slice = slice_outer(slices, slice);
	return slice;
}

// A flow lets the slice that takes it begin, and with it the slices around that one which began after it was sent.
static bool find_arrival(const slice_vec *slices, const struct flow_point *point, int64_t sent_ns, int64_t *arrival_ns)
{
	const struct slice *slice = point->phase == FLOW_FINISH_NEXT ? NULL : enclosing(slices, point->time_ns);
	size_t next = count_until(slices, point->time_ns - 1);
	const struct slice *around = slices_at(slices, point->time_ns);
	// Many tools leave out "bp" for a flow that ends in a slice; one that lies beyond that slice is not meant.
	if (!slice && around && (next == slices->count || slices->items[next].from_ns > around->to_ns))
		slice = around;
	if (!slice && next < slices->count)
		slice = &slices->items[next];
	if (!slice)
		slice = enclosing(slices, point->time_ns);
	*arrival_ns = point->time_ns;
	for (const struct slice *at = slice; at && at->from_ns >= sent_ns; at = slice_outer(slices, at))
		*arrival_ns = at->from_ns;
	return slice;
}

// A flow is often stamped anywhere in the slice that it leaves from. If its receiver sat idle until that slice had
// ended, the end is what it was waiting for.
static void add_link(struct timeline *timeline, const struct flow_point *from, const struct flow_point *to)
{
	const slice_vec *senders = &timeline->tracks.items[from->track].slices;
	const slice_vec *receivers = &timeline->tracks.items[to->track].slices;
	struct link link = { .from_ns = from->time_ns, .from = from->track, .to = to->track };
	if (!senders->count || !find_arrival(receivers, to, from->time_ns, &link.to_ns))
		return;
	const struct slice *sender = enclosing(senders, from->time_ns);
	if (sender && sender->to_ns <= link.to_ns &&
	    (sender->from_ns == from->time_ns || !slices_at(receivers, sender->to_ns - 1)))
		link.from_ns = sender->to_ns;
	link.is_from_end = sender && sender->to_ns == link.from_ns && sender->from_ns < link.from_ns;
	vec_push(&timeline->links, link);
}

void chrome_flows_link(struct timeline *timeline, flow_point_vec *points)
{
	points->count = import_has_failed(timeline->import) ? 0 : points->count;
	vec_sort(points, compare_points);
	const struct flow_point *last = NULL; // Of the flow that is under way.
	uint64_t backwards = 0;
	vec_each(point, points) {
		last = last && last->key == point->key ? last : NULL;
		struct flow_point *next = point != vec_last(points) && point[1].key == point->key ? point + 1 : NULL;
		// A key that is used again at once: the old flow finishes first.
		if (last && point->phase == FLOW_START && next && next->time_ns == point->time_ns &&
		    next->phase != FLOW_START && next->phase != FLOW_STEP) {
			struct flow_point start = *point;
			*point = *next;
			*next = start;
		}
		if (last && point->phase != FLOW_START)
			add_link(timeline, last, point);
		if (point->phase == FLOW_START || point->phase == FLOW_STEP) {
			last = last || point->phase == FLOW_START ? point : NULL;
			continue;
		}
		timeline->import->source.flows += last != NULL;
		backwards += !last && next && next->phase == FLOW_START &&
			     (next == vec_last(points) || next[1].key != next->key);
		last = point->phase == FLOW_IN ? last : NULL;
	}
	if (backwards)
		import_warn(timeline->import,
			    "flows that finish before they start (%" PRIu64 ") are left out; the clocks may disagree",
			    backwards);
	vec_deinit(points);
}
