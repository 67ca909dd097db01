// Appends events to the shared memory. It never waits: with no room, an event is dropped and counted. The thread must
// have been entered.
#pragma once

#include "format/shared_memory.h"

struct thread;

struct writer {
	struct chunk *chunk;
	uint32_t used_bytes;
	uint32_t number, sequence;
	uint32_t namespace, tid;
	uint32_t drops_left; // Events to drop before looking for a free chunk again.
};

// For events_add(). `head` is the first word of a struct event.
bool events_add_words(struct thread *thread, uint64_t head, uint64_t ticks, uint64_t object, uint64_t site,
		      const void *payload);

// An event without `ticks` is stamped now. Returns whether there was room. The event travels in registers: a wide load
// of fields that were just stored one by one would wait until every earlier store had reached the cache.
static inline bool events_add(struct thread *thread, struct event event, const void *payload, size_t payload_bytes)
{
	uint64_t head = event.kind | (uint64_t)event.detail << 8 | (uint64_t)(uint16_t)payload_bytes << 16 |
			(uint64_t)event.number << 32;
	return events_add_words(thread, head, event.ticks, event.object, event.site, payload);
}

// The payload is a structure and then a text, of which too long an end is left out.
void events_add_named(struct thread *thread, struct event event, const void *head, size_t head_bytes, const char *name);

void events_note(struct thread *thread, enum event_note note, const char *name);

// Hands the chunk back, for a writer that may never write again.
void events_close_chunk(struct thread *thread);

void events_count_lost(void);
