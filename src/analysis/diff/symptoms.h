// The waits for other threads that are new or longer on the bad side, each followed back to its cause.
#pragma once

#include "analysis/diff/suspects.h"
#include "table/answer.h"

// Adds "chains", from the typical run of each side. Those that lead to the first suspect come first.
void symptoms_answer(struct inquiry *inquiry, struct answer *answer);
