// Matching what a user typed against the name of a function.
#pragma once

#include <stdbool.h>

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

// Whether it fits at all, or is a shell's pattern that matches the short name, with or without its outer namespaces.
bool function_name_matches(const char *full, const char *pattern);
