// The process's tables for live experiments. All are found by a hash and used without locks: a collision or a race
// costs a little accuracy, and nothing else.
#pragma once

#include "runtime/thread.h"

#pragma GCC visibility push(hidden)

enum {
	CLASS_BITS = 13,
	BIRTH_BITS = 16,
	KNOWN_BITS = 12,
	SMALL_BITS = 10,
	WORKSPACE_COUNT = 64,
	PULSE_COUNT = 256,
};

struct live_tables {
	// Segments that look alike, and how many of their samples were in each place.
	volatile struct live_class {
		uint32_t key;
		uint16_t sample_count, hits[LIVE_PLACES];
	} classes[1 << CLASS_BITS];
	// Where each lock was made, or first used.
	volatile struct live_birth {
		uint64_t lock, site;
	} births[1 << BIRTH_BITS];
	volatile uint64_t known[1 << KNOWN_BITS];    // An address, shifted up to make room for its places.
	volatile live_places forks[1 << BIRTH_BITS]; // Where each task was forked.
	volatile uint64_t arrivals[1 << SMALL_BITS]; // The latest virtual time at which anyone came to a meeting.
	// When an object was last released or signalled, and what the thread that did so had paid.
	volatile struct live_gift {
		uint64_t object, ticks;
		int64_t paid_ticks;
	} gifts[1 << KNOWN_BITS];
	volatile bool was_outside[1 << SMALL_BITS]; // How the last wait at a site ended.
	_Atomic uint32_t unload_count;
	struct workspace *workspaces[WORKSPACE_COUNT];
	atomic_flag is_workspace_taken[WORKSPACE_COUNT];
	void *_Atomic pulses[PULSE_COUNT];
	_Atomic uint32_t period_count, pulse_count; // Of CPU time in threads that have a perf event, lately.
	volatile bool are_pulses_refused;
};

extern struct live_tables *live_tables;

static inline size_t live_hash(uint64_t key, unsigned bits)
{
	return key * 0x9e3779b97f4a7c15U >> (64 - bits);
}

#pragma GCC visibility pop
