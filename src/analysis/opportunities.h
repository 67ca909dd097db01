// What to fix first: the candidates, ranked by what the replay says that halving each would gain.
#pragma once

#include "analysis/costs.h"
#include "replay/replay.h"
#include "table/answer.h"

#define OPPORTUNITY_BY 0.5
// A gain below this is not worth anyone's day.
#define WORTHWHILE_GAIN 0.01

// Adds "opportunities", and sets "together.gain", ".low" and ".high" for the table "together.targets": the best three
// fixes at once, where that is more than the best alone. A brief answer has only three, each alone.
void opportunities_answer(const struct replay *replay, const struct costs *costs, bool is_brief, struct answer *answer);
