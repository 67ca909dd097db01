// Could the machine and the sampler alone have made some work take this much longer?
//
// The rest of the program's work is the witness: how its time changed tells how fast the machine was, and how steady.
// Without witnesses, only what machines are known to do is left, and that is a lot.
#pragma once

#include "analysis/diff/comparison.h"

struct hearing {
	double chance; // Of growth as large as this, if nothing had changed.
	double speed;  // How many times as long the witnesses took, at the likeliest.
};

// `nodes` take longer on the side `slow`. Work that has been found to have changed is no witness.
struct hearing noise_hear(const struct comparison *comparison, const bool *nodes, enum side slow);

// The variance of the difference between the sides' means of a figure, as far as their runs show it; 0 for single runs.
double noise_between_runs(const struct comparison *comparison,
			  double (*figure)(const struct digest *run, const void *context), const void *context);
