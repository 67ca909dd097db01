// Follows a stall back through whoever ended it. Where the primitive guarantees the waker there is one way to go.
// Where it was inferred, or is unknown, every thread that may have been it is tried, and the best few walks are kept:
// those with the likeliest edges, and the most time in what their threads do not usually do.
#pragma once

#include "analysis/critical_path.h"
#include "analysis/diff/stalls.h"

// The share of each role's life that goes to each of its activities.
struct habits {
	struct map activity_ns, role_ns;
};

// Of the whole run but for the stall's time, if there is one.
void habits_init(struct habits *habits, struct match *match, const struct model *model, const struct stall *except);
void habits_deinit(struct habits *habits);

struct trail_step {
	struct path_step step;
	bool is_weak; // If the next step is another thread's: whether that edge is a guess.
};

struct trail {
	VEC(struct trail_step) steps; // In time order and without gaps, over the stall's time.
	double likelihood;            // Those of all the trails of a stall add up to 1.
};

typedef VEC(struct trail) trail_vec;

// At least one, the likeliest first. Without habits, only the likeliest edge is followed at each turn.
void trails_init(trail_vec *trails, struct match *match, const struct model *model, const struct stall *stall,
		 const struct habits *habits);
void trails_deinit(trail_vec *trails);
