// Rounds that end when the last of a team is done: at a barrier, in a row of joins, or when a pool is released again.
// Whoever comes late because it had more to do is a straggler; whoever comes late for want of a core is not.
#pragma once

#include "analysis/frames/stretches.h"
#include "model/model.h"

// From when the rest of the team was done until a straggler was.
struct lateness {
	struct stretch stretch;
	uint32_t thread;
	uint32_t family;          // Where the team waits; 0 for joins.
	double work_ns, usual_ns; // In that round: the straggler's, and the team's median.
};

struct gatherings {
	VEC(struct lateness) stragglers; // By family.
	stretch_vec tails;               // When some of a team were done and the last was not, for whatever reason.
};

void gatherings_init(struct gatherings *gatherings, const struct model *model);
void gatherings_deinit(struct gatherings *gatherings);
