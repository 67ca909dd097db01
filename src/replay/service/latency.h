// Latency, throughput and capacity: as recorded, and as the replay predicts them. Any number of threads may ask at
// once.
#pragma once

#include "replay/replay.h"

enum measure {
	MEASURE_MEDIAN_NS,
	MEASURE_P90_NS,
	MEASURE_P99_NS,
	MEASURE_MAX_NS,
	MEASURE_MEAN_NS,
	MEASURE_RATE,     // A second, from the first beginning to the last end.
	MEASURE_CAPACITY, // The same if requests from outside were always waiting.
	MEASURE_COUNT
};

// NaN for what cannot be told. A progress point has only a rate and a capacity.
struct measures {
	double values[MEASURE_COUNT];
};

struct measures measures_recorded(const struct service *service, const struct series *series, enum rules rules);

// Each list has an entry for each series, and then one for each progress point.
struct outlook {
	struct measures *likely, *low, *high;
	struct measures *by_rules[RULES_COUNT]; // Without capacities.
};

// From one simulation, without capacities. The caller frees it.
struct measures *measures_replayed(const struct replay *replay, const struct change *change);

// With capacities and ranges, from a dozen.
void outlook_init(struct outlook *outlook, const struct replay *replay, const struct change *change);
void outlook_deinit(struct outlook *outlook);

// What a change takes off one series's latency, and adds to its capacity, as shares. Each reading of the trace is held
// against its own baseline, since most of what is unknown about a latency is unknown before and after alike.
struct relief {
	double mean, mean_low, mean_high;
	double median, p99, capacity;
};

struct relief relief_predict(const struct replay *replay, const struct change *change, const struct outlook *baseline,
			     size_t series);

// The share of the series's requests during which their own thread went back to waiting in a poll. The replay keeps
// the order of an event loop's turns, though a change would reorder them.
double series_interleaved_share(const struct plan *plan, const struct series *series);
#define INTERLEAVED_LIMIT 0.1
