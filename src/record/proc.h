// What /proc and /sys say about the machine and about a process. A process may end at any moment, so nothing here
// is an error.
#pragma once

#include "base/vec.h"
#include "record/tracker.h"

// The whole of a file as text, for the caller to free, or NULL. `size_bytes` may be NULL.
char *proc_read(size_t *size_bytes, const char *path_format, ...) __attribute__((format(printf, 2, 3)));

// The number that a file starts with, or `otherwise`.
int64_t proc_number(const char *path, int64_t otherwise);

// The number after `key` at the start of a line of `text`, or `otherwise`. `text` may be NULL.
int64_t proc_field(const char *text, const char *key, int64_t otherwise);

// The names in a folder that are numbers, such as a process's threads or descriptors. The caller frees the vector.
u32_vec proc_list(const char *path_format, ...) __attribute__((format(printf, 1, 2)));

// The process's arguments, quoted, for the caller to free, or NULL.
char *proc_command(int32_t pid);

// Whether the process is running the program at `path`.
bool proc_is_running(int32_t pid, const char *path);

// Reports each of the process's present mappings to the tracker, the program's own first.
void proc_report_mappings(int32_t pid, struct tracker *tracker, uint32_t space);
