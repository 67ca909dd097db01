// The marked regions of each thread, in lanes by how deeply they are nested.
#pragma once

#include "serve/strip.h"

enum {
	MAX_LANES = 4
};

struct region {
	int64_t from_ns, to_ns;
	uint32_t label; // An object.
};

typedef VEC(struct region) region_lane;

struct thread_regions {
	region_lane lanes[MAX_LANES];
	size_t lane_count;
};

const struct thread_regions *regions_of(struct session *session, uint32_t thread);
