// A CPU for each thread, such that those which pass the most between them are the closest.
#pragma once

#include "analysis/sharing/flows.h"

struct placement {
	uint32_t cpus[MOST_MATRIX_THREADS]; // By row of the matrix.
	// The widest boundary between two of them, and the shares of the transfers that cross it: with these CPUs, and
	// on average if the same ones are dealt out by chance.
	enum cpu_level boundary;
	double crossing, crossing_by_chance;
};

// False if the trace has no CPUs or no transfers. Busy threads get a core each while there are any, and otherwise are
// spread evenly by number.
bool placement_find(const struct flows *flows, struct placement *placement);
