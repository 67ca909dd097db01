// Cuts an overlay where the mix of its stacks, the density of its samples or the rate of a counter changes.
#pragma once

#include "analysis/fold/overlay.h"

struct phase {
	double from, to;
	double from_error; // Two standard errors.
};

typedef VEC(struct phase) phase_vec;

// They cover 0 to 1, in order. The overlay must have points.
void phases_find(const struct overlay *overlay, const struct code *code, phase_vec *phases);

// The share of a stretch's time that has no samples, or 0 where chance may explain the lack.
double phases_missing_share(double weight, double due_weight);
