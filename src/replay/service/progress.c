#include "replay/service/progress.h"

#include "base/duration.h"

#include <math.h>

struct interval {
	double from_ns, to_ns;
};

static struct interval interval_of(const struct passer *passer, const double *stamps_ns)
{
	if (!stamps_ns)
		return (struct interval){ (double)passer->times_ns[0], (double)passer->times_ns[1] };
	return (struct interval){ stamps_ns[passer->stamps[0]], stamps_ns[passer->stamps[1]] };
}

static struct interval whole_interval(const struct progress_point *point, const double *stamps_ns)
{
	struct interval whole = { INFINITY, 0 };
	vec_each(passer, &point->passers) {
		struct interval own = interval_of(passer, stamps_ns);
		whole.from_ns = fmin(whole.from_ns, fmin(own.from_ns, own.to_ns));
		whole.to_ns = fmax(whole.to_ns, fmax(own.from_ns, own.to_ns));
	}
	return whole;
}

// NaN unless it passes twice.
static double units_a_ns(const struct passer *passer, const double *stamps_ns)
{
	struct interval own = interval_of(passer, stamps_ns);
	return own.to_ns > own.from_ns ? (passer->units - passer->first_units) / (own.to_ns - own.from_ns) : NAN;
}

// Each thread did a part of its first unit before the interval.
static double units_within(const struct passer *passer, const double *stamps_ns, struct interval whole)
{
	double lead_ns = interval_of(passer, stamps_ns).from_ns - whole.from_ns;
	double first_units = lead_ns <= 0 ? 0 : fmin(lead_ns * units_a_ns(passer, stamps_ns), passer->first_units);
	return passer->units - passer->first_units + first_units;
}

double progress_rate(const struct progress_point *point, const double *stamps_ns)
{
	struct interval whole = whole_interval(point, stamps_ns);
	double units = 0;
	vec_each(passer, &point->passers)
		units += units_within(passer, stamps_ns, whole);
	return whole.to_ns > whole.from_ns ? units * (double)SECOND_NS / (whole.to_ns - whole.from_ns) : NAN;
}

double progress_summed_rate(const struct progress_point *point, const double *stamps_ns)
{
	struct interval recorded = whole_interval(point, NULL);
	double units = 0;
	vec_each(passer, &point->passers)
		units +=
			units_within(passer, NULL, recorded) * units_a_ns(passer, stamps_ns) / units_a_ns(passer, NULL);
	return isnan(units) ? progress_rate(point, stamps_ns)
			    : units * (double)SECOND_NS / (recorded.to_ns - recorded.from_ns);
}
