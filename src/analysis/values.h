// What the program's variables held.
#pragma once

#include "model/model.h"
#include "table/answer.h"

// Adds "variables", by function and then in the order in which they were first seen. `pattern` chooses the functions as
// in function_name_matches(), and may be NULL.
void values_answer(const struct model *model, const char *pattern, struct answer *answer);
