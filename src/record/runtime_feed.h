// The recorder's end of the runtime: makes the shared memory, and turns what the program writes there into records.
// It trusts nothing that it reads there.
#pragma once

#include "base/error.h"
#include "record/tracker.h"

struct runtime_feed;

struct runtime_feed_options {
	const char *library_path; // Of the runtime; it may contain spaces and colons.
	// With the timer sampler the runtime takes the samples, and this feed tells the tracker of threads and
	// mappings.
	enum sampler sampler;
	int64_t period_ns;
	uint32_t fragment_bytes; // As in struct perf_request.
	uint64_t counts_bytes;   // The most memory that exact counts may take.
	bool times_calls;
	bool is_live; // Ready the runtime for live experiments.
};

struct error *runtime_feed_create(const struct runtime_feed_options *options, struct runtime_feed **feed);
// Tells a program that still runs to stop recording, and leaves nothing behind.
void runtime_feed_destroy(struct runtime_feed *feed);

// `environment` with the runtime added, for the exec of `program`, which is looked up as by execvp. It lasts as long as
// the feed. For a program that the runtime cannot enter it is `environment` itself, and the trace gets a note.
char **runtime_feed_environment(struct runtime_feed *feed, const char *program, char *const *environment);

// For live experiments. It lasts as long as the feed.
struct shared_memory *runtime_feed_memory(struct runtime_feed *feed);

// Fills in the run's event_cost_ns and wait_cost_ns, and under the timer sampler its sample_cost_ns.
void runtime_feed_costs(const struct runtime_feed *feed, struct record_run *run);

// Passes on everything stamped up to `until_ns`; the kernel's feed must have come that far. Returns the share of the
// shared memory that was in use, from which the caller chooses when to come back.
double runtime_feed_drain(struct runtime_feed *feed, struct tracker *tracker, int64_t until_ns);

// Before the program starts. `*java` may stay NULL; it is the caller's, and must outlive the feed.
struct java_feed;
struct java_options;
struct error *runtime_feed_add_java(struct runtime_feed *feed, const struct java_options *options,
				    struct java_feed **java);

// After the last drain: passes on the counts of the threads that have not been seen to end.
void runtime_feed_finish(struct runtime_feed *feed);
