// A replay's course as rows of pixels, to go beneath the recorded timeline.
#pragma once

#include "serve/strip.h"

struct forecast_row {
	uint32_t runner;
	uint32_t thread; // The same, or for a worker that the question added, one of its recorded fellows.
	struct strip strip;
	double last_ns; // When its latest step ended; negative before the first.
};

struct forecast {
	const struct ruler *ruler;
	VEC(struct forecast_row) rows; // Those asked for, and then added workers.
	size_t most_rows;
	struct map row_numbers; // By runner, from 1.
	uint32_t *path;         // The runner on the critical path in the middle of each pixel, or 0.
};

void forecast_init(struct forecast *forecast, const struct ruler *ruler, const u32_vec *threads, size_t most_added);
void forecast_deinit(struct forecast *forecast);

// Adds the number of threads that wanted a core as running, and those beyond the cores as runnable too.
void forecast_add_demand(struct strip *demand, const struct course *course, double cores, double start_ns);
// For a pixel of that: the share of their time that working threads waited for a core.
float forecast_unserved(const struct pixel *demand);

// Draws the course, which began at `start_ns`.
void forecast_add(struct forecast *forecast, const struct plan *plan, const struct course *course, double cores,
		  double start_ns);
