// A run as the tracks that Perfetto and Chrome's viewer show: each thread's code, its states, its annotations, the
// flows between threads, and the critical path.
#pragma once

#include "export/export.h"

enum track_kind {
	TRACK_CODE,
	TRACK_STATES,
	TRACK_PATH,
	TRACK_SPANS,  // Of one label and id. They need not nest with any other track's, nor stay on one thread.
	TRACK_VALUES, // Of one label.
};

struct track_name {
	enum track_kind kind;
	uint64_t id;      // Never 0, and below 2^48.
	int32_t pid, tid; // No two tracks of code, states or the path have the same pair.
	const char *name;
};

// A track is defined before its first use, and a process before its first track. On a track, times never decrease.
// Every text lasts until tracks_paint() returns, and equal ones mostly have one address.
struct track_painter {
	void (*process)(void *context, int32_t pid, const char *name);
	void (*define)(void *context, const struct track_name *track);
	void (*begin)(void *context, const struct track_name *track, int64_t time_ns, const char *name);
	void (*end)(void *context, const struct track_name *track, int64_t time_ns);
	void (*value)(void *context, const struct track_name *track, int64_t time_ns, double number);
	// These come last, in no order of time, on tracks of code.
	void (*flow)(void *context, uint64_t id, const struct track_name *from, int64_t from_ns,
		     const struct track_name *to, int64_t to_ns);
};

void tracks_paint(const struct model *model, const struct track_painter *painter, void *context);
