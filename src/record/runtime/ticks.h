// Turns the runtime's stamps into readings of CLOCK_MONOTONIC.
#pragma once

#include "base/duration.h"

#include <stdbool.h>
#include <stdint.h>

struct ticks {
	bool uses_counter; // Otherwise a stamp is such a reading already.
	// A point on the line in use, and its slope.
	uint64_t anchor_ticks;
	int64_t anchor_ns;
	double ns_per_tick;
};

// Uses the processor's counter if the kernel trusts it. Takes some tens of microseconds.
void ticks_init(struct ticks *ticks);

// Aims the line at a fresh reading of both clocks. It turns at `from_ns`, so that later stamps follow earlier ones.
void ticks_correct(struct ticks *ticks, int64_t from_ns);

static inline int64_t ticks_length_ns(const struct ticks *ticks, uint64_t length_ticks)
{
	double length_ns = (double)length_ticks * ticks->ns_per_tick;
	return length_ns < (double)MAX_TIME_NS / 2 ? (int64_t)length_ns : MAX_TIME_NS / 2;
}

// Any stamp, however absurd, gives a time within a few years of now.
static inline int64_t ticks_to_ns(const struct ticks *ticks, uint64_t stamp)
{
	if (stamp >= ticks->anchor_ticks)
		return ticks->anchor_ns + ticks_length_ns(ticks, stamp - ticks->anchor_ticks);
	return ticks->anchor_ns - ticks_length_ns(ticks, ticks->anchor_ticks - stamp);
}
