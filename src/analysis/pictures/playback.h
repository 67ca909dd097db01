// A short stretch of the run, change by change, for playing it back.
#pragma once

#include "analysis/pictures/scope.h"
#include "table/answer.h"

struct playback_limits {
	size_t threads; // Of more than this, those that live at `at_ns` and then those that run longest are kept.
	size_t changes; // The stretch ends before it has more events and changes of state than this.
	int64_t at_ns;
};

// Covers the beginning of the scope, as far as the limits allow. Sets "from_ns", "to_ns" and "threads_left_out".
// Times are not cut to the stretch. Adds:
// - "spans", by thread and then time: thread, from_ns, to_ns, state (a name from activity.h), cpu; and for a wait its
//   function, its reason, its lock, the waker, and whether that is_inferred.
// - "work", the time on a core within the stretch, cut at the thread's events: thread, from_ns, to_ns, function.
// - "holds": thread, lock, from_ns, to_ns, is_shared, is_released. One that outlasts the stretch has no end, and
//   one that is not released ends with its thread.
// - "locks", those that the other tables name: id, name, and is_counted if some of its holds were only counted.
// - "messages", between MPI ranks: the threads from and to, from_ns, to_ns, bytes, tag.
// - "threads": id, parent, from_ns, to_ns.
void playback_answer(const struct model *model, const struct scope *scope, struct playback_limits limits,
		     struct answer *answer);

// The earliest time in the scope after which it has no more than that many changes.
int64_t playback_beginning_ns(const struct model *model, const struct scope *scope, size_t max_changes);
