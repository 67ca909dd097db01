// Matching what a user typed against the names in a trace.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// From worse to better.
enum name_fit {
	NAME_FITS_NOT,
	NAME_FITS_UNQUALIFIED, // "run" for "pool::Worker::run(int)".
	NAME_FITS_QUALIFIED,   // "pool::Worker::run" for the same.
	NAME_FITS_EXACTLY,
};

enum name_fit function_name_fit(const char *full, const char *typed);

// Whether the two differ only in their parameters and template arguments.
bool function_names_overload(const char *a, const char *b);

// The name without its return type, template arguments and parameters. The caller frees it.
char *function_short_name(const char *full);

enum { NEAREST_COUNT = 3 };

// Keeps the names most like `wanted`. Starts as zeros but for that.
struct nearest {
	const char *wanted;
	bool is_found; // For the caller to note.
	char *names[NEAREST_COUNT];
	size_t distances[NEAREST_COUNT];
};

void nearest_deinit(struct nearest *nearest);
void nearest_offer(struct nearest *nearest, const char *name);
void nearest_offer_at(struct nearest *nearest, const char *name, size_t distance);

// "a, b, c", for the caller to free.
char *nearest_list(const struct nearest *nearest);

// The edits that turn one into the other; far fewer when `name` contains `wanted`.
size_t name_distance(const char *wanted, const char *name);
