// Follows each writer's chunks. Every value is read from the shared memory once, and checked before it is used.
#include "base/memory.h"
#include "record/runtime/state.h"

#include <string.h>

enum {
	// Another core wrote the chunks, and the processor does not fetch ahead from one into the next.
	PREFETCHED_BYTES = 512,
};

static struct writer *find_writer(struct event_reader *reader, uint32_t number)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	struct writer *writer = (struct writer *)map_get(&reader->writers_by_number, number, 0);
	if (!writer) {
		writer = must_calloc(1, sizeof *writer);
		writer->number = number;
		map_set(&reader->writers_by_number, number, 0, (uintptr_t)writer);
		vec_push(&reader->writers, writer);
	}
	return writer;
}

static void collect(struct event_reader *reader, uint32_t index)
{
	const volatile struct chunk *chunk = &reader->shared->chunks[index];
	struct writer *writer = find_writer(reader, chunk->writer);
	uint32_t sequence = chunk->sequence;
	reader->chunks[index] =
		(struct chunk_state){ .is_collected = true, .sequence = sequence, .drain = reader->drain_count };
	vec_push(&writer->chunks, index);
	writer->is_unsorted = true;
}

static int compare_latest_first(const void *a, const void *b, void *states)
{
	const struct chunk_state *state = states;
	return (int32_t)(state[*(const uint32_t *)b].sequence - state[*(const uint32_t *)a].sequence);
}

size_t chunks_collect(struct event_reader *reader)
{
	for (uint32_t word = 0; word < CHUNK_WORDS; word++) {
		uint64_t claimed = atomic_load_explicit(&reader->shared->claimed[word], memory_order_relaxed);
		for (; claimed; claimed &= claimed - 1) {
			uint32_t index = word * 64 + (uint32_t)__builtin_ctzll(claimed);
			// Pairs with the release in the runtime's publish(): the chunk's header is there too.
			if (!reader->chunks[index].is_collected &&
			    atomic_load_explicit(&reader->shared->chunks[index].used_bytes, memory_order_acquire))
				collect(reader, index);
		}
	}
	size_t full_count = 0;
	vec_each(entry, &reader->writers) {
		struct writer *writer = *entry;
		if (writer->is_unsorted)
			qsort_r(writer->chunks.items, writer->chunks.count, sizeof(uint32_t), compare_latest_first,
				reader->chunks);
		writer->is_unsorted = false;
		full_count += writer->chunks.count ? writer->chunks.count - 1 : 0;
	}
	return full_count;
}

static void free_chunk(struct event_reader *reader, struct writer *writer)
{
	uint32_t index = writer->chunks.items[--writer->chunks.count];
	struct chunk *chunk = &reader->shared->chunks[index];
	writer->next_sequence = reader->chunks[index].sequence + 1;
	reader->chunks[index].is_collected = false;
	atomic_store_explicit(&chunk->used_bytes, 0, memory_order_relaxed);
	atomic_store_explicit(&chunk->is_closed, 0, memory_order_relaxed);
	// Pairs with the acquire in the runtime's claim_chunk().
	atomic_fetch_and_explicit(&reader->shared->claimed[index / 64], ~(UINT64_C(1) << index % 64),
				  memory_order_release);
}

bool chunks_peek(struct event_reader *reader, struct writer *writer)
{
	for (; writer->chunks.count; free_chunk(reader, writer)) {
		struct chunk *chunk = &reader->shared->chunks[*vec_last(&writer->chunks)];
		struct chunk_state *state = &reader->chunks[*vec_last(&writer->chunks)];
		// The one before it was claimed while we searched. The next drain has it, if it exists at all.
		if (state->sequence != writer->next_sequence && state->drain == reader->drain_count)
			return false;
		// These pair with the releases in the runtime's events_close_chunk() and publish().
		bool is_closed = atomic_load_explicit(&chunk->is_closed, memory_order_acquire);
		size_t used_bytes = atomic_load_explicit(&chunk->used_bytes, memory_order_acquire);
		used_bytes = used_bytes < sizeof chunk->events ? used_bytes : sizeof chunk->events;
		if (state->read_bytes + sizeof writer->next <= used_bytes) {
			memcpy(&writer->next, chunk->events + state->read_bytes, sizeof writer->next);
			atomic_signal_fence(memory_order_seq_cst); // The checks must be of the copy.
			if (writer->next.payload_bytes <= EVENT_MAX_PAYLOAD_BYTES &&
			    state->read_bytes + event_size_bytes(writer->next.payload_bytes) <= used_bytes)
				return true;
			state->read_bytes = sizeof chunk->events;
			reader->damaged_count++;
		}
		if (!is_closed && writer->chunks.count == 1 && !writer->is_gone)
			return false;
	}
	return false;
}

void chunks_take(struct event_reader *reader, struct writer *writer)
{
	uint32_t index = *vec_last(&writer->chunks);
	struct chunk_state *state = &reader->chunks[index];
	size_t payload_bytes = writer->next.payload_bytes;
	const uint8_t *payload = reader->shared->chunks[index].events + state->read_bytes + sizeof writer->next;
	if (payload_bytes == sizeof(uint64_t)) // Most waits', which is not worth a call.
		memcpy(reader->payload.text, payload, sizeof(uint64_t));
	else if (payload_bytes)
		memcpy(reader->payload.text, payload, payload_bytes);
	reader->payload.text[payload_bytes] = '\0';
	state->read_bytes += event_size_bytes(payload_bytes);
	size_t ahead = offsetof(struct chunk, events) + state->read_bytes + PREFETCHED_BYTES;
	if (ahead >= CHUNK_BYTES && writer->chunks.count > 1)
		index = vec_last(&writer->chunks)[-1];
	__builtin_prefetch((const char *)&reader->shared->chunks[index] + ahead % CHUNK_BYTES);
}

struct cursor chunks_rest(struct event_reader *reader, const struct writer *writer)
{
	const struct chunk *chunk = &reader->shared->chunks[*vec_last(&writer->chunks)];
	size_t read_bytes = reader->chunks[*vec_last(&writer->chunks)].read_bytes;
	// Pairs with the release in the runtime's publish().
	size_t used_bytes = atomic_load_explicit(&chunk->used_bytes, memory_order_acquire);
	used_bytes = MIN(used_bytes, sizeof chunk->events);
	const char *next = writer->chunks.count > 1 && read_bytes < PREFETCHED_BYTES
				   ? (const char *)&reader->shared->chunks[vec_last(&writer->chunks)[-1]]
				   : NULL;
	for (size_t at = 0; next && at < CHUNK_BYTES; at += 64)
		__builtin_prefetch(next + at);
	return cursor_over(chunk->events + read_bytes, used_bytes > read_bytes ? used_bytes - read_bytes : 0);
}

void chunks_skip(struct event_reader *reader, const struct writer *writer, size_t size_bytes)
{
	reader->chunks[*vec_last(&writer->chunks)].read_bytes += size_bytes;
}
