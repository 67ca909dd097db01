// Tells a sampled run which accesses to a cache line are news: a thread that reads the same bytes again, with no write
// between, passes nothing. Both tables forget on a collision, which only makes an access seem new.
#pragma once

#include "format/access_sampling.h"

enum {
	REPEAT_SLOTS = 1 << 17
};

// Relaxed: after a race, one access too many or too few is sent.
struct repeats {
	_Atomic uint64_t writes[REPEAT_SLOTS]; // The last writer's tag, and a version in the low 16 bits.
	_Atomic uint64_t reads[REPEAT_SLOTS];  // A reader's tag, the version it saw, and a bit for each 4 bytes read.
};

// `thread` is a large odd number of the thread's own.
static inline uint64_t repeat_tag(uint32_t thread, uint64_t address)
{
	return (uint64_t)((uint32_t)(address >> LINE_BITS) + thread) << 32;
}

// Returns whether the thread was also the last to write the line.
static inline bool repeats_write(struct repeats *repeats, uint32_t thread, uint64_t address)
{
	_Atomic uint64_t *slot = &repeats->writes[(address >> LINE_BITS) % REPEAT_SLOTS];
	uint64_t old = atomic_load_explicit(slot, memory_order_relaxed), tag = repeat_tag(thread, address);
	atomic_store_explicit(slot, tag | (uint16_t)(old + 1), memory_order_relaxed);
	return old >> 32 == tag >> 32;
}

// The bytes lie in one line. Returns whether the thread has read them all since the line was last written; or, without
// `by_bytes`, whether it has read the line since another thread wrote it.
static inline bool repeats_read(struct repeats *repeats, uint32_t thread, uint64_t address, uint64_t size_bytes,
				bool by_bytes)
{
	uint64_t write =
		atomic_load_explicit(&repeats->writes[(address >> LINE_BITS) % REPEAT_SLOTS], memory_order_relaxed);
	uint64_t tag = repeat_tag(thread, address), known = tag | (write & UINT16_MAX) << 16;
	if (!by_bytes && write >> 32 == tag >> 32)
		return true;
	uint64_t first = address % LINE_BYTES / 4, last = (address + size_bytes - 1) % LINE_BYTES / 4;
	uint64_t mask = by_bytes ? (UINT64_C(2) << last) - (UINT64_C(1) << first) : 0;
	_Atomic uint64_t *slot = &repeats->reads[(tag >> 32) % REPEAT_SLOTS];
	uint64_t old = atomic_load_explicit(slot, memory_order_relaxed);
	uint64_t new = (old >> 16 == known >> 16 ? old : known) | mask;
	if (new != old)
		atomic_store_explicit(slot, new, memory_order_relaxed);
	return new == old;
}
