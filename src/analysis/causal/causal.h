// Does the gain hold in the living program?
#pragma once

#include "replay/replay.h"
#include "table/answer.h"

// Adds "causal", the best target first, if the trace holds any live question. Its columns are in docs/causal.md.
void causal_answer(const struct replay *replay, struct answer *answer);
