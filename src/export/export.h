// Writes a model in another tool's format. A format is one file that defines `const struct export_format NAME_export`,
// and one row in TAUT_EXPORTS. What it needs of a trace is in analysis/needs.c, as "--format NAME".
#pragma once

#include "analysis/registry.h"
#include "analysis/views/selection.h"

#include <stdio.h>

struct export_job {
	const struct model *model;
	struct answers *answers;
	enum weight weight;
};

enum export_place {
	EXPORT_STREAM,
	EXPORT_FILE,    // Its library opens the path, where there is an empty file.
	EXPORT_ARCHIVE, // It makes several files.
};

struct export_format {
	const char *name;
	enum export_place place;
	bool is_weighted; // By any kind of time.
	// For a stream, which the caller checks for errors; or else for a path.
	struct error *(*write)(const struct export_job *job, FILE *out);
	struct error *(*write_at)(const struct export_job *job, const char *path);
};

// clang-format off
#define TAUT_EXPORTS(X) X(perfetto) X(chrome) X(pprof) X(folded) X(speedscope) X(otf2) X(coz) X(sqlite)
// clang-format on

#define AS_EXPORT_DECLARATION(name) extern const struct export_format name##_export;
TAUT_EXPORTS(AS_EXPORT_DECLARATION)

// Up to a NULL.
extern const struct export_format *const export_formats[];

// Refuses a trace that lacks what the format or the weight needs. A `path` of "-" is standard output. A regular file is
// replaced only once the new one is whole.
struct error *export_write(const struct export_format *format, const struct export_job *job, const char *path);
