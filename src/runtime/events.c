#include "runtime/events.h"

#include "runtime/text.h"
#include "runtime/thread.h"

enum {
	// With the recorder behind or dead, searching for a chunk at every event would slow the program.
	DROPS_BETWEEN_SEARCHES = 64,
	MAX_NAME_BYTES = 1024,
	PREFETCHED_BYTES = 256,
	SHORT_PAYLOAD_BYTES = 48,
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

// Where the next event goes, or NULL.
static inline struct event *find_room(struct thread *thread, size_t payload_bytes)
{
	struct writer *writer = &thread->writer;
	bool fits =
		writer->chunk && writer->used_bytes + event_size_bytes(payload_bytes) <= sizeof writer->chunk->events;
	return fits || renew_chunk(thread) ? (struct event *)(writer->chunk->events + writer->used_bytes) : NULL;
}

static inline void publish(struct thread *thread, const struct event *event, size_t payload_bytes)
{
	struct writer *writer = &thread->writer;
	writer->used_bytes += (uint32_t)event_size_bytes(payload_bytes);
	// The recorder had these lines last, and the program's next atomic instruction would wait for them.
	prefetch_for_writing((const char *)event + PREFETCHED_BYTES);
	// Pairs with the acquire in chunks_collect(): the recorder sees the whole event or none of it.
	atomic_store_explicit(&writer->chunk->used_bytes, writer->used_bytes, memory_order_release);
}

// A short one has just been filled in, so it is read in pieces no wider than its fields.
static inline void copy_payload(void *into, const void *payload, size_t size_bytes)
{
	typedef uint32_t __attribute__((may_alias, aligned(1))) piece;
	if (size_bytes > SHORT_PAYLOAD_BYTES || size_bytes % sizeof(piece))
		__builtin_memcpy(into, payload, size_bytes);
	else
		for (size_t i = 0; i < size_bytes / sizeof(piece); i++)
			((piece *)into)[i] = ((const volatile piece *)payload)[i];
}

bool events_add_words(struct thread *thread, uint64_t head, uint64_t ticks, uint64_t object, uint64_t site,
		      const void *payload)
{
	size_t payload_bytes = (uint16_t)(head >> 16);
	ticks = ticks ?: now_ticks();
	struct event *event = find_room(thread, payload_bytes);
	if (!event)
		return false;
	__builtin_memcpy(event, &head, sizeof head);
	event->ticks = ticks;
	event->object = object;
	event->site = site;
	copy_payload(event + 1, payload, payload_bytes);
	publish(thread, event, payload_bytes);
	return true;
}

void events_add_named(struct thread *thread, struct event event, const void *head, size_t head_bytes, const char *name)
{
	size_t name_bytes = text_length(name, MAX_NAME_BYTES);
	event.ticks = event.ticks ?: now_ticks();
	event.payload_bytes = (uint16_t)(head_bytes + name_bytes);
	struct event *room = find_room(thread, event.payload_bytes);
	if (!room)
		return;
	*room = event;
	copy_payload(room + 1, head, head_bytes);
	copy_payload((char *)(room + 1) + head_bytes, name, name_bytes);
	publish(thread, room, event.payload_bytes);
}

void events_note(struct thread *thread, enum event_note note, const char *name)
{
	events_add_named(thread, (struct event){ .kind = EVENT_NOTE, .detail = note }, NULL, 0, name);
}
