// Experiments that each take a whole run of the program.
#pragma once

#include "causal/logbook.h"
#include "causal/rig.h"

struct runs {
	struct logbook *logbook;
	const struct live_plan *plan;
	struct recording_outcome recorded; // How the first run went.
};

// Runs the program once more and logs that. False, after a problem has been logged, if it is no use going on.
bool runs_measure(struct runs *runs, struct treatment treatment);
