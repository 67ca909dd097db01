// Which functions of a program keep their hooks. GCC and Clang share no way to choose, and neither can list the
// functions to keep, so the hooks of the others are taken out of the linked file.
#pragma once

#include "base/error.h"
#include "base/string_set.h"
#include "model/model.h"

// A pattern is for a function's name or, after "file:", for the end of its source's path. All zeros keeps everything.
struct filter {
	const char *const *only, *const *skipped;
	size_t only_count, skipped_count;
	bool has_trace;
	bool keeps_bodies_whole; // A function and all that is inlined in it keep their hooks if any of them is chosen.
	// Numbers are given to names; the first so many were hot, and `may_be_tiny` marks those to judge by their code.
	struct string_set hot_names;
	size_t hot_count;
	struct map may_be_tiny;
};

void filter_deinit(struct filter *filter);

// hot.c. Keeps what took at least this share of the recording, with its callees, and is no tiny leaf.
struct error *filter_take_hot(struct filter *filter, const struct model *model, double least_share);

struct filter_outcome {
	size_t functions, kept;
};

// Changes the program or library in place.
struct error *filter_apply(struct filter *filter, const char *path, bool skips_blocks, struct filter_outcome *outcome);
