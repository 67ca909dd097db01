// The experiments of a profile by Coz. It has no baselines around each experiment, as taut's have, so all those on one
// line at one speed-up are added up and set against that line's at no speed-up.
#pragma once

#include "model/model.h"
#include "table/answer.h"

// Adds the table "causal", and the profile's counts under "source".
void pooled_experiments_answer(const struct model *model, struct answer *answer);
