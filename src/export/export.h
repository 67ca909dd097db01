// Writes a model in another tool's format. A format is one file and one row in `export_formats`.
#pragma once

#include "base/error.h"
#include "model/model.h"

#include <stdio.h>

struct export_format {
	const char *name;
	// The caller checks the stream for errors.
	struct error *(*write)(const struct model *model, FILE *out);
};

// Up to one without a name.
extern const struct export_format export_formats[];
