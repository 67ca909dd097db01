// Builds the plan that tells the runtime where the targets are.
#pragma once

#include "causal/search.h"
#include "format/live_board.h"

struct layout {
	const struct model *model;
	struct live_plan *plan;
	VEC(struct border) borders;
	uint32_t file_count;
};

void layout_init(struct layout *layout, const struct model *model);
void layout_deinit(struct layout *layout);

// False if the module's file is gone, or the plan has no room for it.
bool layout_add(struct layout *layout, live_places place, struct extent extent);

// Makes the plan's ranges. False if there are too many.
bool layout_finish(struct layout *layout);
