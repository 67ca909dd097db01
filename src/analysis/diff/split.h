// Splits the change in run time, which is the difference between the two critical paths, into its parts.
#pragma once

#include "analysis/diff/comparison.h"

// Sets `parts_ns` and `exposed_ns`, from `speed`.
void split_change(struct comparison *comparison);

// The share of the time that lies on the path.
double cost_exposure(struct cost cost);
