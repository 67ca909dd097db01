// Writes the binary form of a trace: checksummed, compressed blocks, appended as they fill.
#pragma once

#include "base/error.h"
#include "format/records.h"

enum {
	TRACE_MAX_TEXT_BYTES = 1 << 18
};

struct trace_writer;

// Writes the header. `fd` stays the caller's to close; `path` is for messages.
struct trace_writer *trace_writer_create(int fd, const char *path);
// For a descriptor at the end of a whole trace: writes no header.
struct trace_writer *trace_writer_create_appending(int fd, const char *path);
// Drops whatever was not flushed.
void trace_writer_destroy(struct trace_writer *writer);

// Copies the record, text included; NULL text counts as empty. After a failed write it does nothing.
// Text is cut at TRACE_MAX_TEXT_BYTES, and times and durations are brought between 0 and MAX_TIME_NS.
void trace_writer_put(struct trace_writer *writer, const struct record *record);

// Ends the current block, so that a reader sees everything put so far. Returns the first failure to write, once.
struct error *trace_writer_flush(struct trace_writer *writer);
