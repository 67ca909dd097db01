// The sites of the programs that are being traced, copied out of the stream's tables and checked.
#pragma once

#include "base/string_set.h"
#include "format/access_stream.h"

#include <stdbool.h>

// A struct site_entry, with sites by their numbers in the stream and texts that are equal only if their pointers are.
struct site {
	uint8_t kind, op, flags, use;
	uint32_t line, loop, other;
	const char *function, *file, *name, *detail;
};

// All zeros is an empty one.
struct sites {
	VEC(struct site) all; // By number. One whose table has not been loaded is a SITE_STAMP.
	struct string_set texts;
	size_t loaded_bytes;
};

void sites_deinit(struct sites *sites);

// Adds the tables that have been registered since the last call, which may move `all`. Returns false if one is still
// being written.
bool sites_load(struct sites *sites, const uint8_t *tables, size_t size_bytes);
