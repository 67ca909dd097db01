#include "load/formats/timeline.h"

#include "base/duration.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "format/writer.h"
#include "load/draft.h"

#include <inttypes.h>
#include <string.h>

#define FIRST_NAMED_ID (INT64_C(1) << 32)

enum {
	ROUNDING_NS = 2, // Slices that overlap by no more than this only had their times rounded apart.
	LANES_TRIED = 64
};

int64_t timeline_id(struct timeline *timeline, const char *text, size_t size_bytes)
{
	size_t at = size_bytes > 1 && *text == '-';
	int64_t number = 0;
	for (; at < size_bytes && text[at] >= '0' && text[at] <= '9' && number < INT32_MAX / 20; at++)
		number = 10 * number + text[at] - '0';
	if (at && at + 2 == size_bytes && memcmp(text + at, ".0", 2) == 0) // From a writer that has only doubles.
		size_bytes = at;
	if (at == size_bytes)
		return at && *text == '-' ? -number : number;
	char *name = must_format("%.*s", (int)MIN(size_bytes, TRACE_MAX_TEXT_BYTES), text);
	size_t index = string_set_index(&timeline->id_names, name);
	free(name);
	return FIRST_NAMED_ID + (int64_t)index;
}

static const char *name_of_id(const struct timeline *timeline, int64_t id)
{
	return id >= FIRST_NAMED_ID ? timeline->id_names.texts.items[id - FIRST_NAMED_ID] : NULL;
}

static uint32_t add_track(struct timeline *timeline, struct track track)
{
	if (timeline->tracks.count == IMPORT_MAX_THREADS)
		import_fail(timeline->import, 0, "taut reads no more; put slices that follow each other on one thread",
			    "it needs more than %d threads", IMPORT_MAX_THREADS);
	track.covered = (struct extent){ INT64_MAX, INT64_MIN };
	vec_push(&timeline->tracks, track);
	return (uint32_t)timeline->tracks.count - 1;
}

uint32_t timeline_track(struct timeline *timeline, int64_t pid, int64_t tid)
{
	uint64_t number = map_get(&timeline->track_numbers, (uint64_t)pid, (uint64_t)tid);
	if (!number) {
		number = 1 + add_track(timeline, (struct track){ pid, tid, .name = name_of_id(timeline, tid) });
		map_set(&timeline->track_numbers, (uint64_t)pid, (uint64_t)tid, number);
	}
	return (uint32_t)number - 1;
}

static const char *keep(struct timeline *timeline, const char *name)
{
	return string_set_format(&timeline->import->texts, "%.*s", TRACE_MAX_TEXT_BYTES / 2, name);
}

void timeline_name_thread(struct timeline *timeline, uint32_t track, const char *name)
{
	timeline->tracks.items[track].name = keep(timeline, name);
}

void timeline_name_process(struct timeline *timeline, int64_t pid, const char *name)
{
	map_set(&timeline->process_names, (uint64_t)pid, 0,
		string_set_index(&timeline->import->texts, keep(timeline, name)) + 1);
}

struct slice *timeline_add_slice(struct timeline *timeline, uint32_t track, int64_t from_ns, int64_t to_ns,
				 uint32_t frame)
{
	slice_vec *slices = &timeline->tracks.items[track].slices;
	vec_push(slices, (struct slice){ from_ns, to_ns, frame, timeline->slice_count++ });
	return vec_last(slices);
}

void timeline_end_slices(struct timeline *timeline, int64_t end_ns)
{
	uint64_t unfinished = 0;
	vec_each(track, &timeline->tracks) {
		vec_each(slice, &track->slices) {
			unfinished += slice->to_ns == UNFINISHED;
			slice->to_ns = MIN(slice->to_ns, end_ns);
		}
	}
	timeline->import->source.slices = timeline->slice_count - unfinished;
	if (unfinished)
		import_warn(timeline->import,
			    "slices that never end (%" PRIu64 ") are taken to last until the end of the trace",
			    unfinished);
}

static int compare_ties(const void *left, const void *right)
{
	const struct slice *a = left;
	const struct slice *b = right;
	return a->to_ns != b->to_ns ? COMPARE(b->to_ns, a->to_ns) : COMPARE(a->outer, b->outer);
}

static void sort_job(void *context, size_t index)
{
	slice_vec *slices = &((struct timeline *)context)->tracks.items[index].slices;
	sort_by_time(slices);
	for (size_t first = 0, end = 0; first < slices->count; first = end) {
		while (end < slices->count && slices->items[end].from_ns == slices->items[first].from_ns)
			end++;
		if (end - first > 1)
			qsort(slices->items + first, end - first, sizeof *slices->items, compare_ties);
	}
}

// A track that is being filled in time order.
struct lane {
	uint32_t track;
	uint32_t open; // The innermost slice that may not have ended, plus one.
};

// Gives the slice its `outer` and returns true, if it nests in the lane.
static bool fit(struct timeline *timeline, struct lane *lane, struct slice *slice)
{
	struct slice *slices = timeline->tracks.items[lane->track].slices.items;
	for (; lane->open; lane->open = slices[lane->open - 1].outer) {
		struct slice *open = &slices[lane->open - 1];
		if (open->to_ns > slice->from_ns && slice->to_ns <= open->to_ns)
			break;
		if (open->to_ns - ROUNDING_NS <= slice->from_ns) {
			open->to_ns = MIN(open->to_ns, slice->from_ns);
		} else if (slice->to_ns - ROUNDING_NS <= open->to_ns) {
			slice->to_ns = open->to_ns;
			break;
		} else {
			return false;
		}
	}
	slice->outer = lane->open;
	return true;
}

// The first lane is filled in place, behind the slice that is being read. Returns how many went to others.
static uint64_t nest_track(struct timeline *timeline, uint32_t number, struct placement *placements)
{
	VEC(struct lane) lanes = { 0 };
	vec_push(&lanes, (struct lane){ .track = number });
	slice_vec all = timeline->tracks.items[number].slices;
	timeline->tracks.items[number].slices.count = 0;
	size_t latest = 0;
	for (size_t i = 0; i < all.count && !import_has_failed(timeline->import); i++) {
		struct slice slice = all.items[i];
		uint32_t serial = slice.outer;
		struct lane *lane = fit(timeline, lanes.items, &slice) ? lanes.items : NULL;
		for (size_t tried = 0; !lane && tried < MIN(lanes.count - 1, LANES_TRIED); tried++) {
			lane = fit(timeline, &lanes.items[1 + latest], &slice) ? &lanes.items[1 + latest] : NULL;
			latest = (latest + !lane) % (lanes.count - 1);
		}
		if (!lane) {
			const struct track *own = &timeline->tracks.items[number];
			struct track overflow = { own->pid, own->tid, own->name, .is_overflow = true };
			vec_push(&lanes, (struct lane){ .track = add_track(timeline, overflow) });
			lane = vec_last(&lanes);
			slice.outer = 0;
		}
		slice_vec *slices = &timeline->tracks.items[lane->track].slices;
		slice.stack = import_stack(timeline->import, slice.outer ? slices->items[slice.outer - 1].stack : 0,
					   slice.stack);
		if (placements)
			placements[serial] = (struct placement){ lane->track, (uint32_t)slices->count };
		vec_push(slices, slice);
		lane->open = (uint32_t)slices->count;
	}
	vec_deinit(&lanes);
	return all.count - timeline->tracks.items[number].slices.count;
}

void timeline_nest(struct timeline *timeline, struct placement *placements)
{
	size_t count = import_has_failed(timeline->import) ? 0 : timeline->tracks.count;
	timeline->import->input->line = 0; // No failure from here on has one.
	parallel_for(count, sort_job, timeline);
	uint64_t moved = 0;
	for (uint32_t i = 0; i < count; i++) {
		timeline->import->source.threads += timeline->tracks.items[i].slices.count > 0;
		moved += nest_track(timeline, i, placements);
	}
	if (moved)
		import_warn(timeline->import,
			    "slices that overlap another on their thread without nesting (%" PRIu64
			    ") are kept on extra threads, named \"(overlap)\"",
			    moved);
}

static void cover(struct extent *extent, int64_t from_ns, int64_t to_ns)
{
	*extent = (struct extent){ MIN(extent->from_ns, from_ns), MAX(extent->to_ns, to_ns) };
}

void timeline_cover(struct timeline *timeline, uint32_t track, int64_t from_ns, int64_t to_ns)
{
	cover(&timeline->tracks.items[track].covered, from_ns, to_ns);
}

static struct extent extent_of(const struct track *track)
{
	struct extent extent = track->covered;
	vec_each(slice, &track->slices)
		cover(&extent, slice->from_ns, slice->to_ns);
	vec_each(end, &track->span_ends)
		cover(&extent, end->time_ns, end->time_ns);
	return extent;
}

struct finishing {
	struct timeline *timeline;
	int64_t last_id; // The highest that the file uses. Names are numbered from there.
	struct map pids, tids;
};

static uint64_t shown_id(struct finishing *finishing, struct map *numbers, int64_t id)
{
	return (uint32_t)(id < FIRST_NAMED_ID ? id : finishing->last_id + map_number(numbers, (uint64_t)id, 0));
}

void timeline_put(const struct timeline *timeline, uint32_t track, int64_t time_ns, struct record record)
{
	record.thread = track + 1;
	record.time_ns = time_ns - timeline->zero_ns;
	import_put(timeline->import, record);
}

static void put_track(struct finishing *finishing, uint32_t number)
{
	struct timeline *timeline = finishing->timeline;
	struct track *track = &timeline->tracks.items[number];
	struct extent extent = extent_of(track);
	if (extent.from_ns > extent.to_ns)
		return;
	// Before its first slice it was waiting too, for a link or for something unknown.
	int64_t start_ns = timeline->links.count ? timeline->zero_ns : extent.from_ns;
	struct record_start start = { .pid = shown_id(finishing, &finishing->pids, track->pid),
				      .tid = shown_id(finishing, &finishing->tids, track->tid) };
	timeline_put(timeline, number, start_ns, (struct record){ RECORD_START, .start = start });
	uint64_t named = map_get(&timeline->process_names, (uint64_t)track->pid, 0);
	const char *process = named ? timeline->import->texts.texts.items[named - 1] : name_of_id(timeline, track->pid);
	if (process)
		timeline_put(timeline, number, start_ns, (struct record){ RECORD_EXEC, .exec.command = process });
	const char *name = track->name ? track->name : track->pid == track->tid ? process : NULL;
	const char *ending = track->is_overflow ? " (overlap)" : "";
	char *full = name && *name ? must_format("%.*s%s", TRACE_MAX_TEXT_BYTES / 2, name, ending)
				   : must_format("thread %" PRId32 "%s", (int32_t)start.tid, ending);
	timeline_put(timeline, number, start_ns, (struct record){ RECORD_NAME, .name.text = full });
	free(full);
	vec_each(slice, &track->slices)
		timeline_put(timeline, number, slice->from_ns,
			     (struct record){ RECORD_SLICE, .slice = { slice->stack, slice->to_ns - slice->from_ns } });
	vec_each(end, &track->span_ends)
		timeline_put(timeline, number, end->time_ns,
			     end->is_beginning
				     ? (struct record){ RECORD_SPAN_BEGIN, .span_begin = { end->label, end->id, 0 } }
				     : (struct record){ RECORD_SPAN_END, .span_end = { end->label, end->id, 0 } });
	if (track->is_marker)
		timeline_put(timeline, number, start_ns, (struct record){ RECORD_WAIT, .wait.call = CALL_FLOW });
	else if (!track->is_backdrop && (track->slices.count || !timeline->links.count))
		timeline_put(timeline, number, extent.to_ns, (struct record){ .kind = RECORD_EXIT });
	vec_deinit(&track->slices);
}

// Records of one time stay in this order.
static void put_links(const struct timeline *timeline)
{
	for (int pass = 0; pass < 3; pass++) {
		vec_each(link, &timeline->links) {
			uint64_t id = (uint64_t)(link - timeline->links.items) + 1;
			if (pass == 1)
				timeline_put(timeline, link->to, link->to_ns,
					     (struct record){ RECORD_RECEIVE, .receive.id = id });
			else if (link->is_from_end == !pass)
				timeline_put(timeline, link->from, link->from_ns,
					     (struct record){ RECORD_SEND, .send.id = id });
		}
	}
}

void timeline_finish(struct timeline *timeline)
{
	struct import *import = timeline->import;
	struct finishing finishing = { .timeline = timeline };
	struct extent whole = { INT64_MAX, INT64_MIN };
	vec_each(track, &timeline->tracks) {
		struct extent extent = extent_of(track);
		cover(&whole, extent.from_ns, extent.to_ns);
		finishing.last_id = MAX(finishing.last_id, track->pid < FIRST_NAMED_ID ? track->pid : 0);
		finishing.last_id = MAX(finishing.last_id, track->tid < FIRST_NAMED_ID ? track->tid : 0);
	}
	vec_each(link, &timeline->links)
		cover(&whole, link->from_ns, link->to_ns);
	if (whole.from_ns > whole.to_ns)
		import_fail(import, 0, "taut needs at least one with a beginning and an end", "it holds no slice%s",
			    import->cut_warning ? ", and seems cut short" : "");
	else if ((uint64_t)whole.to_ns - (uint64_t)whole.from_ns >= (uint64_t)MAX_TIME_NS)
		import_fail(import, 0, "check their unit, and that all are on one clock",
			    "its times span more than four years");
	timeline->zero_ns = whole.from_ns;
	import_put_source(import);
	for (uint32_t i = 0; i < timeline->tracks.count && !import_has_failed(import); i++)
		put_track(&finishing, i);
	if (!import_has_failed(import))
		put_links(timeline);

	vec_each(track, &timeline->tracks) {
		vec_deinit(&track->slices);
		vec_deinit(&track->span_ends);
	}
	vec_deinit(&timeline->tracks);
	vec_deinit(&timeline->links);
	map_deinit(&timeline->track_numbers);
	map_deinit(&timeline->process_names);
	string_set_deinit(&timeline->id_names);
	map_deinit(&finishing.pids);
	map_deinit(&finishing.tids);
}
