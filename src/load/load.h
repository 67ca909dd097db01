// Turns a file into a model.
#pragma once

#include "base/error.h"
#include "model/model.h"

#include <stdio.h>

struct load_options {
	int64_t from_ns, to_ns; // The part to keep; a `to_ns` of 0 keeps everything from `from_ns` on.
	// Folders of debug files or unstripped binaries, for modules that had no names when they were recorded.
	const char *const *symbol_folders;
	size_t symbol_folder_count;
};

// On success the caller calls model_deinit(). The path "-" is standard input.
struct error *load_path(struct model *model, const char *path, const struct load_options *options);

// `name` is for messages.
struct error *load_file(struct model *model, FILE *file, const char *name, const struct load_options *options);
