// Reads the shared memory and gives the tracker its records. It needs no program and no kernel, so tests can write the
// memory themselves. Nothing that it finds there can make it crash, loop or grow without bound.
#pragma once

#include "format/counts_memory.h"
#include "format/shared_memory.h"
#include "record/runtime/ticks.h"
#include "record/tracker.h"

struct event_reader;

// With `reports_threads`, as under the timer sampler, it also tells the tracker of threads and mappings.
struct event_reader *event_reader_create(struct shared_memory *shared, const struct ticks *ticks, bool reports_threads);
void event_reader_destroy(struct event_reader *reader);

// Passes on the events up to `until_ns`, in time order across threads. Returns the share of chunks that were full.
double event_reader_drain(struct event_reader *reader, struct tracker *tracker, int64_t until_ns);

// Adds a note to the trace, unless it has that one already.
void event_reader_note(struct event_reader *reader, struct tracker *tracker, enum event_note note, const char *name);

// From then on it also hands Java's samples and methods to `java`.
struct java_feed;
void event_reader_set_java(struct event_reader *reader, struct java_feed *java);

// Gives it the memory of counts, if there is one. Its trees are read as their threads end, and the rest by the second.
void event_reader_take_counts(struct event_reader *reader, struct counts_memory *memory, uint32_t slab_count);
void event_reader_finish(struct event_reader *reader);
