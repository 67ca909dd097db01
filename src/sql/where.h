// The expressions of `taut frames --where`: SQL over threads(X), which can do nothing but compute a value.
#pragma once

#include "analysis/frames/frames.h"

// frames_answer() for the frames in which the expression is true; for all, if it is NULL. A wrong expression is an
// error of usage, with its position and the names available.
struct error *where_frames_answer(const struct model *model, const char *expression, struct answer *answer);
