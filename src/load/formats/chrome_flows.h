// Turns the flow events of a Chrome trace into links between its slices.
#pragma once

#include "load/formats/timeline.h"

enum flow_phase {
	FLOW_START,
	FLOW_STEP,
	FLOW_FINISH,      // In the slice that encloses it.
	FLOW_FINISH_NEXT, // In the next slice to begin.
	FLOW_IN,          // As FLOW_FINISH, but the flow may reach other slices too.
};

struct flow_point {
	int64_t time_ns;
	uint64_t key; // Equal for the points of one flow. Once that has finished, another may use it.
	uint32_t track;
	uint8_t phase;
};

typedef VEC(struct flow_point) flow_point_vec;

// Call once the timeline is nested. Counts the flows in the source, and frees the points.
void chrome_flows_link(struct timeline *timeline, flow_point_vec *points);
