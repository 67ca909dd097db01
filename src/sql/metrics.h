// A metric is a file NAME.sql that holds one query. Its first line, a comment, says what it measures.
#pragma once

#include "sql/query.h"

struct metric {
	const char *name, *path;
};

// All zeros is an empty list.
struct metrics {
	VEC(struct metric) all;
	struct string_set texts;
};

void metrics_deinit(struct metrics *metrics);

// Appends the folder's metrics in the order of their names. One with a known name takes the earlier one's place.
struct error *metrics_add_folder(struct metrics *metrics, const char *folder);

// Adds "values", with a row for each cell of each result, and "metrics", with each result whole. `only` is a shell's
// pattern for their names, or NULL.
struct error *metrics_answer(const struct metrics *metrics, const char *only, struct answers *answers,
			     struct answer *answer);
