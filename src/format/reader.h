// Reads a trace in its binary or its text form, known by its content, one record at a time.
#pragma once

#include "base/error.h"
#include "format/records.h"

#include <stdio.h>

// The record and its text last only for the call. An error stops the reading and is passed on.
typedef struct error *record_handler(void *context, const struct record *record);

// What a handler may rely on, however damaged the file: the kind is known; text is never NULL; times and durations lie
// between 0 and MAX_TIME_NS; enumerations are in range; a thread's record has a thread; modules, frames, stacks and
// objects are defined in the order 1, 2, 3... (an object may be defined again) and before any use, and a stack's caller
// before the stack; and no thread number is above TRACE_MAX_THREADS.
enum {
	TRACE_MAX_THREADS = 1 << 24
};

// `name` is for messages, and is the path of a folder: that of the ranks of an MPI run reads as one trace.
// A file that was cut short gives its whole blocks or lines, no error, and a `*warning` for
// the caller to free; otherwise that is NULL.
struct error *trace_read(FILE *file, const char *name, record_handler *handler, void *context, char **warning);

// The same for the file at `path`, or for standard input if that is "-".
struct error *trace_read_path(const char *path, record_handler *handler, void *context, char **warning);
