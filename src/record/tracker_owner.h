// The parts of the tracker that the runtime's feed does not need: its life, and what only the kernel reports.
#pragma once

#include "record/sink.h"
#include "record/tracker.h"

// `origin_ns` is the reading of CLOCK_MONOTONIC that is time zero.
struct tracker *tracker_create(struct sink sink, int64_t origin_ns);
void tracker_destroy(struct tracker *tracker);

// Samples then keep this many frames; 0 keeps all.
void tracker_limit_depth(struct tracker *tracker, size_t stack_depth);

// From then on, hands every module and stack to `values`, which stays the caller's.
struct values;
void tracker_watch(struct tracker *tracker, struct values *values);
// Has the globals of every process read, if they are due.
void tracker_offer_globals(struct tracker *tracker, int64_t now_ns);

// The first thread of the program, which is about to call exec. Whoever reports its start again gets the same number.
// `command` must last as long as the tracker.
uint32_t tracker_launched(struct tracker *tracker, int32_t pid, const char *command);

// The live thread behind a record of the kernel's. It is started if its own start was lost.
uint32_t tracker_live_thread(struct tracker *tracker, int32_t pid, int32_t tid, int64_t time_ns);

// Writes an `on` or an `off`. A thread whose first sign of life is not an `on` gets one at its start.
void tracker_switched_on(struct tracker *tracker, uint32_t thread, uint32_t cpu, int64_t time_ns);
void tracker_switched_off(struct tracker *tracker, uint32_t thread, uint32_t cpu, bool is_preempted, int64_t time_ns);
void tracker_seen_running(struct tracker *tracker, uint32_t thread, uint32_t cpu, int64_t time_ns);

// Whether the mapping would change what a known address stands for.
bool tracker_would_replace(struct tracker *tracker, uint32_t space, const struct tracker_mapping *mapping);

// For when records may be missing. The first marks the threads that no longer exist; after a drain, the second ends
// those of them whose exit has not come.
void tracker_find_vanished(struct tracker *tracker);
void tracker_end_vanished(struct tracker *tracker, int64_t time_ns);
void tracker_reread_mappings(struct tracker *tracker);

size_t tracker_live_count(const struct tracker *tracker);

// The time that all threads have spent on a core, as far as it is known.
int64_t tracker_cpu_ns(const struct tracker *tracker, int64_t now_ns);

// Frees what is known of threads and address spaces that ended before that time, except the threads' numbers.
void tracker_forget(struct tracker *tracker, int64_t before_ns);

// Writes the names of every frame and variable. `folders` hold further debug files.
void tracker_name(struct tracker *tracker, const char *const *folders, size_t folder_count);
