// A coarse model of a run that is too long to replay at each move of a slider. The unchanged replay is cut into slices,
// and a change stretches each slice as it does the busiest thing in it: the critical path, the cores, a thread or a
// lock. That suits threads which interact often, as those of a long trace do. It sees no slack from slice to slice, and
// so gives no range; the replay has the last word.
#pragma once

#include "serve/forecast.h"

struct sketch {
	const struct plan *plan;
	struct ruler slices; // Over the unchanged replay, from 0.
	struct sketch_slice *items;
	struct forecast unchanged; // A row for each thread, and a pixel for each slice.
};

void sketch_init(struct sketch *sketch, const struct replay *replay);
void sketch_deinit(struct sketch *sketch);

// What a change makes of it.
struct sketched {
	double wall_ns;
	double *lengths_ns;  // By slice.
	bool *are_crowded;   // By slice: the cores are its limit.
	struct busy *busies; // By slice, and within it by thread.
};

void sketched_init(struct sketched *sketched, const struct sketch *sketch, const struct change *change);
void sketched_deinit(struct sketched *sketched);

// Fills the forecast's rows, as forecast_add() does. There are no added workers and no critical path.
void sketched_draw(const struct sketched *sketched, const struct sketch *sketch, struct forecast *forecast,
		   double start_ns);
