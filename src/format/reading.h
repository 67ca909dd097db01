// What the readers of the two forms share.
#pragma once

#include "format/reader.h"

struct reading {
	FILE *file;
	const char *name;
	record_handler *handler;
	void *context;
	char *warning;
	int64_t size_bytes; // Zero if unknown, as for a pipe.
};

struct error *read_binary(struct reading *reading);
struct error *read_text(struct reading *reading);
// The name is the folder's path.
struct error *read_folder(struct reading *reading);

void reading_announce_progress(const struct reading *reading);

// For a read that has just failed, leaving its cause in errno.
struct error *reading_failure(const struct reading *reading);
struct error *reading_not_a_trace(const struct reading *reading);
