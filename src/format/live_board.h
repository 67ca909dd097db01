// The part of the shared memory through which `taut causal` runs experiments in the program. The method is told in
// docs/causal.md. As with the rest of that memory, the program can overwrite any of it.
//
// A thread's virtual time is the real time less the delay that it has paid, or was excused by being in the target.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	LIVE_PLACES = 16, // Each is a bit of a `live_places`. The last is the site of the counted event.
	LIVE_EVENT_PLACE = 1 << (LIVE_PLACES - 1),
	LIVE_FILES = 64,
	LIVE_RANGES = 16384,
	LIVE_POINTS = 32,
	LIVE_NAME_BYTES = 200,
	LIVE_TRIALS = 4,
	LIVE_CHANNELS = 8192,
	LIVE_BY_BITS = 16,
	LIVE_RAMP_BITS = 12,
	LIVE_FLIGHT_BITS = 20,
};

typedef uint16_t live_places;

// ELF addresses of code, or of a variable that is a lock.
struct live_range {
	uint64_t start, end;
	uint16_t file;
	live_places places;
};

// Where the targets are. It is written once.
struct live_plan {
	struct live_file {
		uint64_t device, inode;
	} files[LIVE_FILES];
	uint64_t labels[LIVE_PLACES]; // For a region, live_label() of its name; else 0.
	live_places code_places;      // Time beneath their ranges counts.
	live_places lock_places;      // A lock is theirs if it lies in their ranges, or was made or first used there.
	bool counts_events;
	uint32_t event_call;  // An enum call; CALL_LOCK is any acquisition, and CALL_UNKNOWN a signal or a post.
	uint32_t pulse_ns;    // The period of perf events that signal their thread, or 0 to do with CPU timers.
	uint32_t tick_ns;     // The period that those timers really have.
	uint32_t range_count; // Sorted by file and start, without overlaps.
	struct live_range ranges[LIVE_RANGES];
};

// One experiment, or with `by` 0 a baseline.
struct live_trial {
	uint64_t from_ticks;
	uint64_t until_ticks; // Nobody is delayed after this, even if taut has died.
	int64_t by;           // In units of 2^-LIVE_BY_BITS.
	live_places place;
	_Alignas(64) _Atomic int64_t delay_ticks; // The most that any thread has been excused.
	// While the target waits for the outside, the delay grows by itself. The low bits count such waits; the others
	// are what the delay would have been at `from_ticks` had it always grown so.
	_Atomic int64_t ramp;
	_Alignas(64) _Atomic int64_t preempted_ticks; // Summed over threads; only long preemptions are noticed.
	// Some of the target's time, and the same weighted by the requests that each pair of Coz's counters had open.
	_Alignas(64) _Atomic int64_t weighed_ticks;
	_Atomic int64_t in_flight_ticks[LIVE_POINTS];
};

enum live_point_kind {
	POINT_UNUSED,
	POINT_THROUGHPUT,
	POINT_SPAN,
	POINT_COUNTER_PAIR, // COZ_BEGIN and COZ_END, which add to a counter without telling anyone.
};

struct live_point {
	_Alignas(64) struct live_counter { // The same as Coz's coz_counter_t.
		_Atomic uint64_t count;
		uint64_t backoff;
	} ends, begins;
	// Of a span. The low bits count those that are open; the others sum the virtual times of ends, less those of
	// beginnings. One word holds both, so that they are always read together.
	_Atomic uint64_t flight;
	_Atomic uint64_t key;
	_Atomic uint32_t kind; // Set last, when the name is there.
	char name[LIVE_NAME_BYTES];
};

struct live_board {
	_Atomic uint32_t is_muted; // The recording is over: the runtime writes no more events.
	_Atomic uint32_t has_plan;
	_Atomic uint32_t trial_number; // 0 while there is none.
	_Atomic uint32_t has_counter_pairs;
	_Atomic uint32_t has_pulsed;
	_Alignas(64) _Atomic uint64_t event_count;
	_Alignas(64) _Atomic uint64_t gift_ticks; // When a thread last did what might end another's poll.
	struct live_trial trials[LIVE_TRIALS];
	struct live_point points[LIVE_POINTS];
	// Which ends of a pipe or a connection are in the program, and the connection of each socket.
	_Atomic uint64_t channels[LIVE_CHANNELS], connections[LIVE_CHANNELS];
	struct live_plan plan;
};

static inline uint64_t live_label(const char *name)
{
	uint64_t hash = 0xcbf29ce484222325U;
	for (int i = 0; name[i] && i < LIVE_NAME_BYTES - 1; i++)
		hash = (hash ^ (unsigned char)name[i]) * 0x100000001b3U;
	return hash | 1;
}

// The share of a length that the trial takes away.
static inline int64_t live_saved_ticks(const struct live_trial *trial, int64_t length_ticks)
{
	return (int64_t)((uint64_t)length_ticks * (uint64_t)trial->by) >> LIVE_BY_BITS;
}

// What every thread owes by now, in all. Relaxed, here and wherever these two change: they publish no other data.
static inline int64_t live_delay_ticks(const struct live_trial *trial, uint64_t now)
{
	int64_t delay = atomic_load_explicit(&trial->delay_ticks, memory_order_relaxed);
	int64_t ramp = atomic_load_explicit(&trial->ramp, memory_order_relaxed);
	if (!(ramp & ((1 << LIVE_RAMP_BITS) - 1)))
		return delay;
	int64_t grown = (ramp >> LIVE_RAMP_BITS) + live_saved_ticks(trial, (int64_t)(now - trial->from_ticks));
	return grown > delay ? grown : delay;
}
