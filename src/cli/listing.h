// Annotated source: one function's lines, read from its files, beside their time.
#pragma once

#include "analysis/views/selection.h"
#include "cli/options.h"
#include "table/answer.h"

// Sets "weight" and "total_ns", and adds "source". A file is looked for under each folder, by ever shorter ends of its
// path, and then where it was compiled. One that is missing costs a warning and its text, never its times.
struct error *listing_answer(const struct model *model, const struct selection *selection, const char *function,
			     const text_vec *folders, struct answer *answer);

void listing_print(FILE *out, const struct answer *answer);
