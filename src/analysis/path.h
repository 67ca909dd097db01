// Which chain of work and waits set the run time?
#pragma once

#include "model/model.h"
#include "table/answer.h"

// Sets "length_ns". Adds "steps", the whole path in order; "totals", its time by thread, state and function; and, for a
// run of several processes, "commands", the path process by process.
void path_answer(const struct model *model, struct answer *answer);
