// The text form of an answer's "causal" table.
#pragma once

#include "table/answer.h"

#include <stdio.h>

// False, and nothing is printed, if the answer has none.
bool experiments_print(FILE *out, const struct answer *answer);
