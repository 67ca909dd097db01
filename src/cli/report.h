// The report, for `report` and for `run`.
#pragma once

#include "base/error.h"

#include <stdio.h>

// Loads the trace and prints its report in the chosen form. `path` may be NULL.
struct error *report_print(FILE *out, const char *path);
