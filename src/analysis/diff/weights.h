// What can be said of two sides when a file lacks dependencies: which functions grew, but not what that cost the run.
#pragma once

#include "analysis/diff/comparison.h"
#include "base/error.h"
#include "table/answer.h"

// Whether any run lacks what the full comparison needs.
bool weights_are_all(const struct sides *sides);

// Sets "good", "bad", "delta", "change" and "regression", and adds "suspects". Where the weights are times, the keys
// of amounts end in "_ns". Fails if the runs have different units.
struct error *weights_diff_answer(const struct sides *sides, struct answer *answer);
