// Which chain of work and waits set the run time?
#pragma once

#include "analysis/critical_path.h"
#include "table/answer.h"

// Sets "length_ns". Adds "steps", the whole path in order; "totals", its time by thread, state and function; and, for a
// run of several processes, "commands", the path process by process.
void path_answer(const struct model *model, struct answer *answer);

// Adds "steps" for any other chain of steps in the model.
void path_add_steps(const struct model *model, const critical_path *path, struct answer *answer);
