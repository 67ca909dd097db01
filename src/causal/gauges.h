// Everything that shows the program's progress: its own points and spans, breakpoints, and a regular event.
#pragma once

#include "causal/logbook.h"
#include "causal/rig.h"

enum {
	// The program's points come first, numbered as on the board.
	BEAT_GAUGE = LIVE_POINTS + MAX_PROGRESS,
	GAUGE_COUNT,
};

struct gauge {
	char *name; // NULL while there is none.
	enum live_point_kind kind;
	double units_per_visit;
	u32_vec counters; // Descriptors, of a gauge that is breakpoints.
};

// All zeros has none yet.
struct gauges {
	struct gauge all[GAUGE_COUNT];
};

struct reading {
	struct moment moment;
	uint64_t counts[GAUGE_COUNT];
	uint64_t arrivals[LIVE_POINTS];
	// For a span, the virtual time for which any was open, in a word that wraps. For a pair of counters, the
	// requests that were open while the target ran, summed over `weighed_ticks`.
	uint64_t flights[LIVE_POINTS];
	int64_t weighed_ticks;
};

// The requests that each pair of Coz's counters had open at a number of moments. Nothing else tells of them.
struct census {
	double open[LIVE_POINTS], count;
};

void gauges_deinit(struct gauges *gauges);

// Takes on the points that the program has reached since the last call.
struct reading gauges_read(struct gauges *gauges, const struct rig *rig);
uint64_t gauge_count(const struct gauges *gauges, const struct rig *rig, size_t index);

bool gauges_need_census(const struct gauges *gauges);
void gauges_take_census(const struct gauges *gauges, const struct rig *rig, struct census *census);

// Logs the `visits` of an experiment that ran between the two readings.
void gauges_log(const struct gauges *gauges, const struct reading *from, const struct reading *to,
		const struct census *census, struct logbook *logbook);
