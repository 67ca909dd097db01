// Reads a file of any format, known by its content, as the records of a trace. Another tool's format is one file here
// that defines `const struct format NAME_format`, and one row in TAUT_FORMATS.
#pragma once

#include "format/reader.h"

// As trace_read() and trace_read_path(), with the same promises. `name` is taken for the file's path by formats that
// a library or another program must open.
struct error *formats_read(FILE *file, const char *name, record_handler *handler, void *context, char **warning);
struct error *formats_read_path(const char *path, record_handler *handler, void *context, char **warning);

// The file's text as UTF-8, unpacked and without a byte-order mark. The caller destroys it.
struct input *formats_open_input(FILE *file, const char *name);

struct import;

struct format {
	const char *name;
	// `head` is the first bytes, unpacked and without a byte-order mark. A zero byte follows them.
	bool (*recognises)(const char *head, size_t size_bytes);
	// NULL for taut's own.
	void (*read)(struct import *import);
};

// The first that recognises a file reads it, so the vaguest come last.
// clang-format off
#define TAUT_FORMATS(X) \
	X(perf_data) \
	X(otf2) \
	X(pprof) \
	X(coz) \
	X(chrome) \
	X(taut) \
	X(perf_script) \
	X(csv) \
	X(folded) \
	/* The list ends here. */
// clang-format on

#define AS_FORMAT_DECLARATION(name) extern const struct format name##_format;
TAUT_FORMATS(AS_FORMAT_DECLARATION)
