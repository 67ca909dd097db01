// Why is this run slower than that one?
#pragma once

#include "analysis/diff/comparison.h"
#include "table/answer.h"

// Sets "good_ns", "bad_ns", "delta_ns", "change", "speed", "regression", "verdict" and "parts.*". Adds "suspects",
// "chains", "harmless", "functions" and "variables". See docs/diff.md.
void diff_answer(struct comparison *comparison, struct answer *answer);
