// Percentiles by nearest rank, so that each is one of the numbers.
#pragma once

#include "base/vec.h"

typedef VEC(double) double_vec;

void numbers_sort(double_vec *numbers);

// The least number that is no less than this share of them; NaN if there are none.
double percentile_of_sorted(const double_vec *numbers, double share);
