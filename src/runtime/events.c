#include "runtime/events.h"

#include "runtime/text.h"
#include "runtime/thread.h"

enum {
	// With the recorder behind or dead, searching for a chunk at every event would slow the program.
	DROPS_BETWEEN_SEARCHES = 64,
	MAX_NAME_BYTES = 1024,
	PREFETCHED_BYTES = 128,
};

void events_count_lost(void)
{
	// Relaxed: a tally that publishes no other data.
	atomic_fetch_add_explicit(&process.shared->lost_events, 1, memory_order_relaxed);
}

void events_close_chunk(struct thread *thread)
{
	struct chunk *chunk = thread->writer.chunk;
	thread->writer.chunk = NULL;
	// Pairs with the acquire in chunks_collect(): whoever sees it closed sees its final length.
	if (chunk)
		atomic_store_explicit(&chunk->is_closed, 1, memory_order_release);
}

// Always the lowest free one, so that a program that the recorder keeps up with touches few pages.
static struct chunk *claim_chunk(void)
{
	for (size_t word = 0; word < process.chunk_words; word++) {
		_Atomic uint64_t *bits = &process.shared->claimed[word];
		for (uint64_t claimed = atomic_load_explicit(bits, memory_order_relaxed); ~claimed;) {
			unsigned bit = (unsigned)__builtin_ctzll(~claimed);
			// Pairs with the release in chunks_free(): the recorder has finished reading it.
			if (atomic_compare_exchange_weak_explicit(bits, &claimed, claimed | UINT64_C(1) << bit,
								  memory_order_acquire, memory_order_relaxed))
				return &process.shared->chunks[word * 64 + bit];
		}
	}
	return NULL;
}

static __attribute__((noinline)) struct chunk *renew_chunk(struct thread *thread)
{
	struct writer *writer = &thread->writer;
	events_close_chunk(thread);
	if (atomic_load_explicit(&process.shared->is_stopped, memory_order_relaxed)) {
		process_stop();
		return NULL;
	}
	if (process.is_live && process.shared->live.is_muted) {
		process.settings.sample_period_ns = 0;
		return NULL;
	}
	struct chunk *chunk = writer->drops_left ? NULL : claim_chunk();
	if (!chunk) {
		writer->drops_left = writer->drops_left ? writer->drops_left - 1 : DROPS_BETWEEN_SEARCHES;
		events_count_lost();
		return NULL;
	}
	chunk->writer = writer->number;
	chunk->sequence = writer->sequence++;
	writer->used_bytes = 0;
	return writer->chunk = chunk;
}

static inline __attribute__((always_inline)) bool append(struct thread *thread, struct event *event, const void *head,
							 size_t head_bytes, const void *tail, size_t tail_bytes)
{
	struct chunk *chunk = thread->writer.chunk;
	size_t start = thread->writer.used_bytes, size_bytes = event_size_bytes(head_bytes + tail_bytes);
	event->ticks = event->ticks ?: now_ticks();
	event->payload_bytes = (uint16_t)(head_bytes + tail_bytes);
	if (!chunk || start + size_bytes > sizeof chunk->events) {
		start = 0;
		chunk = renew_chunk(thread);
		if (!chunk)
			return false;
	}
	uint8_t *next = chunk->events + start;
	__builtin_memcpy(next, event, sizeof *event);
	if (head_bytes)
		__builtin_memcpy(next + sizeof *event, head, head_bytes);
	if (tail_bytes)
		__builtin_memcpy(next + sizeof *event + head_bytes, tail, tail_bytes);
	thread->writer.used_bytes = (uint32_t)(start + size_bytes);
	// The recorder had these lines last, and the program's next atomic instruction would wait for them.
	prefetch_for_writing(next + PREFETCHED_BYTES);
	// Pairs with the acquire in chunks_collect(): the recorder sees the whole event or none of it.
	atomic_store_explicit(&chunk->used_bytes, (uint32_t)(start + size_bytes), memory_order_release);
	return true;
}

bool events_add(struct thread *thread, struct event event, const void *payload, size_t payload_bytes)
{
	return append(thread, &event, payload, payload_bytes, NULL, 0);
}

void events_add_named(struct thread *thread, struct event event, const void *head, size_t head_bytes, const char *name)
{
	append(thread, &event, head, head_bytes, name, text_length(name, MAX_NAME_BYTES));
}

void events_note(struct thread *thread, enum event_note note, const char *name)
{
	events_add_named(thread, (struct event){ .kind = EVENT_NOTE, .detail = note }, NULL, 0, name);
}
