// How far will it scale, and what stops it?
#pragma once

#include "replay/replay.h"
#include "table/answer.h"

// Adds "points": the speed-up over one core, from 1 to 256 cores, with the recorded threads; and, where the run has one
// pool, also with a worker for each core.
void scale_answer(const struct replay *replay, struct answer *answer);
