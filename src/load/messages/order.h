// What must have happened before what, whatever the ranks' clocks say. A gate stands for a message or a collective:
// none of its takers can have ended before all its givers had begun.
#pragma once

#include "model/model.h"

struct point {
	int64_t time_ns; // By its rank's clock: the beginning of a giver's call, or the end of a taker's.
	uint32_t call, rank, gate;
	bool is_taker;
};

struct ordering {
	VEC(struct point) points; // By rank, and then in the order in which the rank came to them.
	size_t *firsts;           // By rank, with one more for the end.
	size_t rank_count, gate_count;
};

// From `time_ns` on, by the rank's own clock, that clock is behind by `offset_ns`.
struct correction {
	int64_t time_ns, offset_ns;
};

typedef VEC(struct correction) correction_vec;

// offsets.c: fills in one offset for each rank, which holds for as long as the clocks keep pace. `guesses_ns` says
// where each would be put if the order allowed; NULL puts it in the middle of what it allows.
void find_offsets(const struct ordering *ordering, const int64_t *guesses_ns, int64_t *offsets_ns);
