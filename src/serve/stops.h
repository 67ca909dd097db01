// The settings of the what-if sliders at which curves are computed, and for which an exported page holds answers.
#pragma once

#include "serve/session.h"

enum {
	// Past this many operations, a replay is too slow to follow a slider.
	LARGE_PLAN_OPS = 300 * 1000,
	EMBEDDED_TARGETS = 6
};

// The targets that get a slider unasked, the best first, in the column "target". It may be NULL.
const struct table *stops_targets(struct session *session);

// Each appends in rising order.
void stops_of_percent(const struct replay *replay, u32_vec *stops);
// For cores and for workers: 1, 2, 3, 4, 6, 8, 12 and so on, well past the recorded number.
void stops_of_count(const struct replay *replay, double recorded, u32_vec *stops);
