// Experiments in stretches of one run. A stretch begins, once queues have settled, and ends at a visit to a progress
// point, so that even a few visits measure it well.
#pragma once

#include "causal/gauges.h"

struct windows {
	struct rig *rig;
	struct gauges *gauges;
	struct logbook *logbook;
	size_t lead;      // The gauge whose visits bound each stretch.
	double period_ns; // Between those visits.
	unsigned short seed[3];
};

// Waits until some gauge moves, for `patience_ns` at most. False if none did or the program has ended.
bool windows_await_progress(struct windows *windows, int64_t patience_ns);

// Runs one experiment and logs it. False if the program ended first.
bool windows_measure(struct windows *windows, struct treatment treatment);
