#include "base/percentile.h"

#include <math.h>

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

void numbers_sort(double_vec *numbers)
{
	vec_sort(numbers, compare_numbers);
}

double percentile_of_sorted(const double_vec *numbers, double share)
{
	if (!numbers->count)
		return NAN;
	// A product such as 0.07 × 100 comes out a hair above the whole number.
	double rank = ceil(share * (double)numbers->count - 1e-9);
	return numbers->items[(size_t)CLAMP(rank, 1, (double)numbers->count) - 1];
}
