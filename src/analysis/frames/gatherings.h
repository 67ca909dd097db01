// Rounds that end when the last of a team is done: at a barrier, in a row of joins, or when a pool is released again.
// Whoever comes late because it had more to do is a straggler; whoever comes late for want of a core is not.
#pragma once

#include "analysis/frames/stretches.h"
#include "model/model.h"

// One thread's part in a round.
struct member {
	double work_ns; // On a core, and waiting for the outside.
	int64_t began_ns, done_ns;
	uint32_t thread;
};

struct lateness {
	struct stretch stretch; // From when the rest of the team was done until the straggler was.
	struct member straggler;
	struct member usual; // The one with the median work.
	uint32_t family;     // Where the team waits; 0 for joins.
};

struct gatherings {
	VEC(struct lateness) stragglers; // By family.
	stretch_vec tails;               // When some of a team were done and the last was not, for whatever reason.
};

void gatherings_init(struct gatherings *gatherings, const struct model *model);
void gatherings_deinit(struct gatherings *gatherings);
