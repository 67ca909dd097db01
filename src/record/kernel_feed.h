// Reads the rings of perf events in time order, and tells the tracker what they say. Samples are unwound on the way, so
// the program's stack never reaches the trace.
#pragma once

#include "record/perf_rings.h"
#include "record/tracker_owner.h"

// Passes on the records stamped up to `until_ns`, which must be in the past, and returns the time reached. That is
// earlier when code or shared memory is about to be replaced: the runtime's records up to then still mean the old
// addresses, so the caller drains those and calls again.
int64_t kernel_feed_drain(struct perf_rings *rings, struct tracker *tracker, int64_t from_ns, int64_t until_ns);

// The kernel reports a loss only with the next record that fits. This reports one where none followed.
void kernel_feed_finish(const struct perf_rings *rings, struct tracker *tracker, int64_t time_ns);

// Records the running process `pid` with all its threads, from time zero.
struct error *kernel_feed_attach(struct perf_rings *rings, struct tracker *tracker, int32_t pid);
