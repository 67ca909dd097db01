// Each program is built twice: as it is, and with one fault, as by -DPLANT=QUADRATIC.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	NOTHING,
	LONG_HOLD,
	QUADRATIC,
	LOST_WORKER,
	NEW_SLEEP,
	SMALL_WRITES,
	SLOW_HELPER,
	SMALL_BATCHES,
	IMBALANCE,
	MORE_CHECKS,
};

#ifndef PLANT
#define PLANT NOTHING
#endif
#define PLANTED(fault) ((int)(PLANT) == (int)(fault))

#define FUNCTION __attribute__((noipa)) static

// The work counts instructions, not time, so that it slows down with the machine as a real program's does.
static inline __attribute__((always_inline)) uint64_t mix(uint64_t x)
{
	x = (x ^ (x >> 31)) * 0xbf58476d1ce4e5b9U;
	return (x ^ (x >> 29)) + 1;
}
