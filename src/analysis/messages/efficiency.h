// Where each rank's time went between MPI_Init and MPI_Finalize, and the efficiencies that follow from that.
#pragma once

#include "model/model.h"

// Of the rank's thread that spent longest in MPI.
struct rank_time {
	uint32_t thread;
	int64_t from_ns, to_ns;
	double useful_ns;   // Outside MPI.
	double transfer_ns; // Inside, with all that the call needed.
	double runnable_ns;
	double waits_ns[WAIT_STATE_COUNT];
};

struct efficiency {
	struct rank_time *ranks;
	struct rank_time sums;
	size_t rank_count; // Those that lived in the kept part.
	// Over the jobs: the time from the first end of MPI_Init to the last beginning of MPI_Finalize, and the mean
	// and the greatest useful time of a rank. `whole_ns` is the first for each rank.
	double length_ns, mean_useful_ns, most_useful_ns, whole_ns;
};

void efficiency_init(struct efficiency *efficiency, const struct model *model);
void efficiency_deinit(struct efficiency *efficiency);
