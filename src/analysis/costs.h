// The three measures of where time went, over the whole run.
#pragma once

#include "analysis/critical_path.h"

struct costs {
	struct profile running;  // On a core.
	struct profile outside;  // Waiting for the outside.
	struct profile critical; // On the critical path, in either of those ways.
	critical_path path;
	double ran_ns;
};

void costs_init(struct costs *costs, const struct model *model);
void costs_deinit(struct costs *costs);
