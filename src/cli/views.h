// The classic views of `taut report`: --by, --time, --source, --thread and --process.
#pragma once

#include "cli/options.h"

extern const struct option_group view_options;

// Whether any of them was given.
bool views_are_chosen(void);

// Loads the trace and prints the chosen view in the chosen form. `path` may be NULL.
struct error *views_print(FILE *out, const char *path);
