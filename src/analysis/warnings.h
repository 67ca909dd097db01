// What an answer must say about the trace that it comes from.
#pragma once

#include "replay/replay.h"
#include "table/answer.h"

// For any answer.
void warn_of_model(struct answer *answer, const struct model *model);

// For one that predicts; it includes those of the model.
void warn_of_replay(struct answer *answer, const struct replay *replay);

// For a question about the number of cores.
void warn_of_assumed_cores(struct answer *answer, const struct model *model);
