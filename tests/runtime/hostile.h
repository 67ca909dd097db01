// Lays any bytes out as events in shared memory, and has the recorder read them. Aborts on a record whose time or
// thread a trace cannot hold.
#pragma once

#include "base/cursor.h"
#include "base/duration.h"
#include "format/shapes.h"
#include "record/runtime/reader.h"
#include "record/tracker_owner.h"

#include <stdlib.h>
#include <string.h>

enum {
	HOSTILE_CHUNKS = 64
};

struct hostile_tally {
	size_t record_count, wait_count;
};

static inline void hostile_put(void *context, const struct record *record)
{
	struct hostile_tally *tally = context;
	tally->record_count++;
	tally->wait_count += record->kind == RECORD_WAIT;
	if (record->time_ns < 0 || record->time_ns > MAX_TIME_NS ||
	    (record_shapes[record->kind].scope == SCOPE_THREAD && !record->thread))
		abort();
}

// Small numbers are far more likely to mean something, so a first byte says how many bytes each has.
static inline uint64_t hostile_number(struct cursor *input)
{
	uint8_t first = cursor_u8(input);
	return first < 224 ? first % 8U : cursor_number(input, first % 8U + 1);
}

static inline void hostile_fill(struct chunk *chunk, struct cursor *input)
{
	chunk->writer = (uint32_t)hostile_number(input);
	chunk->sequence = (uint32_t)hostile_number(input);
	chunk->is_closed = cursor_u8(input) % 2;
	size_t used_bytes = 0;
	for (unsigned left = cursor_u8(input) % 12U; left > 0; left--) {
		uint64_t payload[36];
		struct event event = { .kind = cursor_u8(input) % (EVENT_KIND_LIMIT + 1) };
		event.detail = cursor_u8(input) % RECORD_KIND_LIMIT;
		event.number = (uint32_t)hostile_number(input);
		event.ticks = hostile_number(input);
		event.object = hostile_number(input);
		event.site = hostile_number(input);
		size_t word_count = (size_t[]){ sizeof payload / sizeof *payload, 6, 1, 0 }[cursor_u8(input) % 4];
		for (size_t i = 0; i < word_count; i++)
			payload[i] = hostile_number(input) | hostile_number(input) << 32 * (i < 2);
		event.payload_bytes = cursor_u8(input) == 255 ? cursor_u16(input) : word_count * sizeof *payload;
		memcpy(chunk->events + used_bytes, &event, sizeof event);
		memcpy(chunk->events + used_bytes + sizeof event, payload, word_count * sizeof *payload);
		used_bytes += event_size_bytes(word_count * sizeof *payload);
	}
	chunk->used_bytes = cursor_u8(input) == 255 ? cursor_u32(input) : used_bytes;
}

static inline struct hostile_tally hostile_run(const uint8_t *bytes, size_t size_bytes)
{
	static struct shared_memory shared;
	memset(&shared, 0, offsetof(struct shared_memory, chunks[HOSTILE_CHUNKS]));
	struct cursor input = cursor_over(bytes, size_bytes);
	struct hostile_tally tally = { 0 };
	struct ticks ticks = { .ns_per_tick = 1 };
	struct tracker *tracker = tracker_create((struct sink){ hostile_put, &tally }, 0);
	struct event_reader *reader = event_reader_create(&shared, &ticks, cursor_u8(&input) % 4);
	tracker_launched(tracker, 1, "program");
	for (int64_t until_ns = 10; !input.overrun; until_ns += 50 * MILLISECOND_NS) {
		for (unsigned left = cursor_u8(&input) % 8U; left > 0; left--) {
			unsigned index = cursor_u8(&input) % HOSTILE_CHUNKS;
			hostile_fill(&shared.chunks[index], &input);
			shared.claimed[0] |= UINT64_C(1) << index;
		}
		event_reader_drain(reader, tracker, until_ns);
		tracker_forget(tracker, until_ns - 200 * MILLISECOND_NS);
	}
	event_reader_destroy(reader);
	tracker_destroy(tracker);
	return tally;
}
