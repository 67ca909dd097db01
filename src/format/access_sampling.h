// How the recorder tells a program which accesses to send under `--budget`, and how both ends pick them.
//
// The first stage picks bursts: short stretches of the program's work, in which all its threads send their calls and
// loops. The second picks cache lines within a burst: a different quarter in each, and all of the hottest pages. A line
// that passes between threads more slowly than a burst lasts would be missed, so a few lines are also watched between
// bursts. To find the pages that are worth that, the others have probes: lines that are sent only as they change hands.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	LINE_BITS = 6,
	LINE_BYTES = 1 << LINE_BITS,
	ZONE_BITS = 12,
	ZONE_COUNT = 1 << 18, // Pages a multiple of this apart are one zone.
	// Work is counted in tickets, not in time, which passes differently inside a burst.
	TICKET_EVENTS = 1024,
	BURST_TICKETS = 6,
	MOST_BURST_SHIFT = 20,
	PROBE_SHIFT = 5,     // Each page has a probe.
	ZONE_REPEATS = 0x80, // Beside a zone's class: it is falsely shared, so repeated reads count.
};

// What is known of a zone. It decides the share of its lines that are watched.
enum zone_class {
	ZONE_QUIET,  // Nothing has passed between threads here.
	ZONE_NARROW, // A few of its lines have.
	ZONE_BROAD,  // Many have.
	ZONE_HOT,    // Too busy to watch: it is seen only in bursts.
	ZONE_CLASS_COUNT
};

// Relaxed throughout: a thread that sees a change late sends a few events too many or too few.
struct access_sampling {
	bool is_on;
	_Atomic uint32_t burst;                    // 0 between bursts; see burst_name().
	_Atomic uint32_t burst_shift;              // One part in 2 to this power of the work is to lie in bursts.
	_Atomic uint64_t limits[ZONE_CLASS_COUNT]; // A line is watched, or a probe, if its rank is less.
	_Atomic uint64_t quiet_limit;              // In a quiet zone, the probes are those from this rank on.
	_Alignas(128) _Atomic uint64_t tickets;
	_Atomic uint64_t turn_ticket; // At which the burst, or the gap, ends.
	_Atomic uint32_t burst_count, gap_shift, thread_count;
	_Atomic uint64_t repeats[ZONE_CLASS_COUNT]; // Accesses that were looked at and not sent.
	_Alignas(128) _Atomic uint8_t zones[ZONE_COUNT];
};

// A thread announces each change of `burst` by a stamp whose number is that, or this.
enum {
	BURST_OVER = 2
};

// It stands for 2 to the power `shift` like it.
static inline uint32_t burst_name(uint32_t serial, uint32_t shift)
{
	return serial << 6 | (shift & 31) << 1 | 1;
}

static inline uint32_t burst_weight(uint32_t burst)
{
	return 1U << (burst >> 1 & 31);
}

static inline uint32_t zone_of(uint64_t address)
{
	return (address >> ZONE_BITS) % ZONE_COUNT;
}

// Multiples of the golden ratio spread evenly, so any run of lines has its fair share below any limit.
static inline uint32_t line_rank(uint64_t address)
{
	return (uint32_t)(address >> LINE_BITS) * 0x9e3779b9U;
}

static inline uint64_t rank_limit(uint32_t shift)
{
	return UINT64_C(1) << 32 >> shift;
}

static inline bool burst_has_line(uint32_t burst, uint64_t address)
{
	return line_rank(address) >> 30 == (burst >> 6) % 4;
}
