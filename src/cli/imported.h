// The text of `taut report` for another tool's file.
#pragma once

#include "table/answer.h"

#include <stdio.h>

// The lines before the verdict, and all that follows the table of fixes. `path` is NULL for the default trace.
void imported_print_heading(FILE *out, const struct answer *answer, const char *path);
void imported_print_rest(FILE *out, const struct answer *answer, const char *path, const char *first_fix);
