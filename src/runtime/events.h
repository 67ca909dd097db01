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

// An event without `ticks` is stamped now. Returns whether there was room.
bool events_add(struct thread *thread, struct event event, const void *payload, size_t payload_bytes);

// The payload is a structure and then a text, of which too long an end is left out.
void events_add_named(struct thread *thread, struct event event, const void *head, size_t head_bytes, const char *name);

void events_note(struct thread *thread, enum event_note note, const char *name);

// Hands the chunk back, for a writer that may never write again.
void events_close_chunk(struct thread *thread);

void events_count_lost(void);
