// How much parallelism do my tasks have, and which site limits it?
#pragma once

#include "replay/replay.h"
#include "table/answer.h"

// Sets "work_ns", "span_ns", "parallelism" and "verdict", and adds "sites". Without tasks there is only the empty
// table.
void tasks_answer(const struct replay *replay, struct answer *answer);

// Sets the same three figures for the changed program, and "baseline_parallelism". Nothing without tasks.
void tasks_add_to_whatif(const struct replay *replay, const struct change *change, struct answer *answer);

// Warns of what a prediction that gives teams other sizes rests on.
void tasks_warn_of_resizing(const struct model *model, const struct change *change, struct answer *answer);

// Whether the program chose the number of threads for any of its tasks.
bool tasks_have_fixed_teams(const struct model *model);
