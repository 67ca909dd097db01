// The marked regions and timed calls, or the slices, of each thread, in lanes by how deeply they are nested.
#pragma once

#include "serve/strip.h"

enum {
	MAX_REGION_LANES = 4,
	MAX_LANES = 12 // For slices.
};

struct region {
	int64_t from_ns, to_ns;
	uint32_t label; // An object; or, for a slice, its stack.
	bool is_call;   // A timed call, which is like a slice.
};

typedef VEC(struct region) region_lane;

struct thread_regions {
	region_lane lanes[MAX_LANES];
	size_t lane_count;
};

const struct thread_regions *regions_of(struct session *session, uint32_t thread);

const char *region_name(const struct model *model, const struct region *region);
