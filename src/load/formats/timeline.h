// For formats that have slices on threads, in any order and on any clock, and perhaps links between them. A reader adds
// the slices, calls timeline_nest(), adds the links, and calls timeline_finish().
#pragma once

#include "load/formats/import.h"
#include "model/slices.h"

// One end of a request or the like, which need not nest, nor end on the thread where it began.
struct span_end {
	int64_t time_ns;
	uint64_t id;
	uint32_t label;
	bool is_beginning;
};

// For the end of a slice that has none.
#define UNFINISHED INT64_MAX

struct extent {
	int64_t from_ns, to_ns;
};

struct track {
	int64_t pid, tid; // See timeline_id().
	const char *name; // Or NULL.
	// Until they are nested, each has its frame for a `stack`, and its serial number from 0 for `outer`.
	slice_vec slices;
	VEC(struct span_end) span_ends;
	struct extent covered; // By timeline_cover().
	bool is_overflow;      // It holds slices that overlapped those of another without nesting.
	bool is_marker;        // Its slices only mark the time, and are no work.
	bool is_backdrop;      // The run did not wait for it to end.
};

// What `to` does from `to_ns` on needs what `from` had done by `from_ns`, which is no later.
struct link {
	int64_t from_ns, to_ns;
	uint32_t from, to; // Tracks.
	bool is_from_end;  // Of a slice, so that it does not wait for what `from` receives at the same time.
};

struct timeline {
	struct import *import;
	VEC(struct track) tracks;
	VEC(struct link) links;
	struct map track_numbers, process_names;
	struct string_set id_names;
	uint32_t slice_count;
	int64_t zero_ns; // Set by timeline_finish().
};

// The number of a process or a thread; or, for a name, a number that no other has.
int64_t timeline_id(struct timeline *timeline, const char *text, size_t size_bytes);

// The index of that thread's track, which is added if it is new.
uint32_t timeline_track(struct timeline *timeline, int64_t pid, int64_t tid);

// These copy the name.
void timeline_name_thread(struct timeline *timeline, uint32_t track, const char *name);
void timeline_name_process(struct timeline *timeline, int64_t pid, const char *name);

// Of two slices with the same times, the first is the outer. The result lasts until the track's next slice.
struct slice *timeline_add_slice(struct timeline *timeline, uint32_t track, int64_t from_ns, int64_t to_ns,
				 uint32_t frame);

// Makes the track last for at least this stretch.
void timeline_cover(struct timeline *timeline, uint32_t track, int64_t from_ns, int64_t to_ns);

// Ends the slices that are UNFINISHED, warns of them, and counts the others in the source.
void timeline_end_slices(struct timeline *timeline, int64_t end_ns);

struct placement {
	uint32_t track, index;
};

// Sorts and nests each track's slices. Unless it is NULL, `placements` then says where each went, by its serial number.
void timeline_nest(struct timeline *timeline, struct placement *placements);

// Hands on the source and all records, with times from 0, and frees the timeline.
void timeline_finish(struct timeline *timeline);

// After that, hands on a further record of a track, at a time on the file's clock.
void timeline_put(const struct timeline *timeline, uint32_t track, int64_t time_ns, struct record record);
