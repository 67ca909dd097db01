// Threads with one start routine, and the children of one program: how many of each were busy at once.
#pragma once

#include "analysis/diff/comparison.h"

// Means over a side's runs. A thread is busy unless it waits for another; a child is for as long as it lives.
struct team_effort {
	double members;
	double busy_ns;   // Summed over the members.
	double active_ns; // With at least one of them busy.
};

struct team {
	uint32_t routine; // The start routine, or the parent program.
	struct team_effort efforts[SIDE_COUNT];
};

typedef VEC(struct team) team_vec;

// For the caller to vec_deinit().
team_vec teams_find(struct comparison *comparison);

static inline double team_width(const struct team *team, enum side side)
{
	return team->efforts[side].active_ns > 0 ? team->efforts[side].busy_ns / team->efforts[side].active_ns : 0;
}
