// What the experiments on one question say of one measure. Each experiment is compared with the baselines on either
// side of it, which cancels drift, and stands for its stretch of the run, which weighs the program's phases.
// One in which threads were kept from their cores counts for less.
#pragma once

#include "model/experiments.h"

enum {
	FEWEST_EXPERIMENTS = 3 // For an interval.
};

struct estimate {
	size_t count;       // Of the experiments that were used.
	double gain;        // NaN without any.
	double noise;       // Half the width of the 95% interval, from their scatter alone; infinite with too few.
	double delay_share; // Of their real time.
	double visits;      // In each, on average.
	bool has_coarse_samples;
};

struct estimate estimate_gain(const struct experiments *experiments, uint32_t question, uint32_t measure);

// Student's t for 95%, within a hundredth.
double t_quantile(size_t freedom);
