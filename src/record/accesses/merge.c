#include "record/accesses/merge.h"

#include "base/memory.h"
#include "record/accesses/budget.h"
#include "record/deps/deps.h"
#include "record/sharing/sharing.h"

#include <errno.h>
#include <signal.h>

static const struct access_listener *const listeners[] = { &deps_listener, &sharing_listener, NULL };

enum {
	LISTENER_COUNT = COUNT_OF(listeners) - 1,
	// The program gets room back after so many events.
	LONGEST_RUN = 4096,
	PREFETCHED_EVENTS = 96, // They come from another core's cache.
	TABLE_PATIENCE = 1000,
	// A process that ends leaves its rings open. They are looked for when few are free.
	CROWDED_RING_COUNT = ACCESS_RING_COUNT / 2,
};

struct reader {
	struct access_thread thread;
	struct access_ring *ring;
	uint64_t head, tail;
	bool is_open, is_closing;
};

struct merge {
	struct access_stream *stream;
	struct budget *budget; // May be NULL.
	struct sites sites;
	VEC(uint8_t) stops; // By site: whether the merge itself must look at its events.
	struct extents extents;
	void *states[LISTENER_COUNT + 1];
	struct reader readers[ACCESS_RING_COUNT];
	uint32_t thread_count, open_count, waits;
	bool is_damaged;
};

struct merge *merge_create(struct access_stream *stream, const struct access_options *options)
{
	struct merge *merge = must_calloc(1, sizeof *merge);
	merge->stream = stream;
	merge->budget = options->budget;
	for (size_t i = 0; listeners[i]; i++)
		merge->states[i] = listeners[i]->create(options, &merge->sites, &merge->extents);
	return merge;
}

static bool load_sites(struct merge *merge)
{
	size_t loaded_bytes = merge->sites.loaded_bytes;
	uint64_t size_bytes = merge->stream->tables_bytes;
	bool is_whole = sites_load(&merge->sites, merge->stream->tables, MIN(size_bytes, ACCESS_TABLES_BYTES)) ||
			size_bytes > ACCESS_TABLES_BYTES;
	if (loaded_bytes == merge->sites.loaded_bytes)
		return is_whole;
	vec_extend(&merge->stops, merge->sites.all.count);
	for (size_t i = 0; i < merge->stops.count; i++) {
		uint8_t kind = merge->sites.all.items[i].kind;
		merge->stops.items[i] =
			kind == SITE_STAMP || kind == SITE_ALLOCATE || kind == SITE_FREE || kind == SITE_GLOBAL;
	}
	return is_whole;
}

static bool has_vanished(const struct access_thread *thread)
{
	return !thread->namespace && kill((pid_t)thread->tid, 0) != 0 && errno == ESRCH;
}

// Returns whether the ring has events.
static bool look_at(struct merge *merge, uint32_t index, bool is_last)
{
	struct reader *reader = &merge->readers[index];
	struct ring_owner *owner = &merge->stream->owners[index];
	// Pairs with the releases in the runtime's try_rings() and accesses_end_thread().
	uint32_t state = atomic_load_explicit(&owner->state, memory_order_acquire);
	if (!reader->is_open && state != RING_OPEN && state != RING_CLOSED)
		return false;
	if (!reader->is_open) {
		*reader = (struct reader){ .thread = { merge->thread_count++, owner->pid, owner->tid, owner->namespace,
						       owner->space, .image = owner->image },
					   .ring = &merge->stream->rings[index],
					   .is_open = true };
		merge->open_count++;
		if (merge->budget && !reader->thread.namespace)
			budget_add_process(merge->budget, reader->thread.pid);
	}
	reader->is_closing =
		state == RING_CLOSED || (merge->open_count > CROWDED_RING_COUNT && has_vanished(&reader->thread));
	// Pairs with the release in the runtime's append().
	reader->head = atomic_load_explicit(&reader->ring->head, memory_order_acquire);
	uint64_t streamed = reader->is_closing || is_last ? reader->ring->streamed : 0;
	reader->head = MAX(reader->head, streamed);
	if (reader->head - reader->tail > ACCESS_RING_EVENTS) {
		merge->is_damaged = true;
		reader->ring->tail = reader->tail = reader->head;
	}
	return reader->head != reader->tail;
}

static void close_reader(struct merge *merge, struct reader *reader)
{
	for (size_t i = 0; listeners[i]; i++)
		listeners[i]->end_thread(merge->states[i], &reader->thread);
	reader->is_open = false;
	merge->open_count--;
}

static void free_ring(struct merge *merge, struct reader *reader)
{
	close_reader(merge, reader);
	reader->ring->head = reader->ring->tail = reader->ring->streamed = 0;
	// Pairs with the exchange in the runtime's try_rings().
	atomic_store_explicit(&merge->stream->owners[reader - merge->readers].state, RING_FREE, memory_order_release);
}

static const struct access_event *next_event(const struct reader *reader)
{
	return &reader->ring->events[reader->tail % ACCESS_RING_EVENTS];
}

static uint64_t next_ticks(const struct reader *reader)
{
	return next_event(reader)->site ? reader->thread.ticks : next_event(reader)->address;
}

static void tell(struct merge *merge, const struct reader *reader, const struct access_event *events, size_t count)
{
	if (merge->budget)
		budget_charge(merge->budget, reader->thread.burst, count);
	for (size_t i = 0; count && listeners[i]; i++)
		if (!merge->budget || reader->thread.burst || listeners[i]->hears_gaps)
			listeners[i]->hear(merge->states[i], &reader->thread, events, count);
}

static void change_burst(struct merge *merge, struct reader *reader, uint32_t burst)
{
	for (size_t i = 0; reader->thread.burst && listeners[i]; i++)
		if (!listeners[i]->hears_gaps)
			listeners[i]->end_thread(merge->states[i], &reader->thread);
	reader->thread.burst = burst == BURST_OVER ? 0 : burst;
}

static void handle_alone(struct merge *merge, struct reader *reader, struct access_event event)
{
	uint8_t kind = event.site < merge->sites.all.count ? merge->sites.all.items[event.site].kind : SITE_STAMP;
	if (kind == SITE_STAMP) {
		merge->is_damaged |= event.site != 0;
		reader->thread.ticks = event.site ? reader->thread.ticks : event.address;
		if (merge->budget && event.number)
			change_burst(merge, reader, event.number);
		return;
	}
	if (kind != SITE_FREE)
		extents_add(&merge->extents,
			    (struct extent){ reader->thread.image, event.site, event.address, event.number });
	tell(merge, reader, &event, 1);
	if (kind == SITE_FREE)
		extents_remove(&merge->extents, reader->thread.image, event.address);
}

// Up to the first stamp after `until_ticks`.
static void take_run(struct merge *merge, struct reader *reader, uint64_t until_ticks)
{
	const uint8_t *stops = merge->stops.items;
	size_t site_count = merge->stops.count;
	do {
		const struct access_event *events = next_event(reader);
		size_t most = MIN(reader->head - reader->tail, LONGEST_RUN - reader->tail % LONGEST_RUN), count = 0;
		for (uint32_t site; count < most && (site = events[count].site) < site_count && !stops[site];)
			__builtin_prefetch(&events[++count + PREFETCHED_EVENTS]);
		if (count)
			tell(merge, reader, events, count);
		else
			handle_alone(merge, reader, *events);
		reader->tail += count ?: 1;
		// Pairs with the acquire in the runtime's refill().
		if (reader->tail % LONGEST_RUN == 0 || reader->tail == reader->head)
			atomic_store_explicit(&reader->ring->tail, reader->tail, memory_order_release);
	} while (reader->tail != reader->head && next_ticks(reader) <= until_ticks);
}

// Takes runs until the first of the busy rings is empty, since its thread may have written more by now.
static size_t take_in_order(struct merge *merge, struct reader **busy, size_t busy_count)
{
	for (size_t taken = 0;;) {
		struct reader *first = busy[0];
		uint64_t first_ticks = next_ticks(first), second_ticks = UINT64_MAX;
		for (size_t i = 1; i < busy_count; i++) {
			uint64_t ticks = next_ticks(busy[i]);
			second_ticks = MIN(second_ticks, MAX(ticks, first_ticks));
			first = ticks < first_ticks ? busy[i] : first;
			first_ticks = MIN(ticks, first_ticks);
		}
		uint64_t tail = first->tail;
		take_run(merge, first, second_ticks);
		taken += first->tail - tail;
		if (first->tail == first->head)
			return taken;
	}
}

static size_t take_ready(struct merge *merge, bool is_last)
{
	struct reader *busy[ACCESS_RING_COUNT];
	size_t busy_count = 0;
	uint32_t ring_count = merge->stream->ring_count;
	ring_count = MIN(ring_count, ACCESS_RING_COUNT);
	for (uint32_t i = 0; i < ring_count; i++)
		if (look_at(merge, i, is_last))
			busy[busy_count++] = &merge->readers[i];
		else if (merge->readers[i].is_open && merge->readers[i].is_closing)
			free_ring(merge, &merge->readers[i]);
	// Events come after their table, but that may lie behind one that another process is still writing.
	if (!load_sites(merge) && !is_last && merge->waits++ < TABLE_PATIENCE)
		return 0;
	return busy_count ? take_in_order(merge, busy, busy_count) : 0;
}

size_t merge_advance(struct merge *merge)
{
	size_t total = 0;
	// Each turn empties a ring.
	for (uint32_t turns = merge->open_count + 1, taken = 1; taken && turns; turns--) {
		total += taken = take_ready(merge, false);
		if (merge->budget)
			budget_adapt(merge->budget, merge->open_count);
	}
	return total;
}

void merge_finish(struct merge *merge, const struct sink *sink, bool is_whole)
{
	// A program that runs on stops writing at its next stamp.
	for (size_t turns = 0; turns < (size_t)4 * ACCESS_RING_COUNT && take_ready(merge, true); turns++) {
	}
	for (size_t i = 0; i < ACCESS_RING_COUNT; i++)
		if (merge->readers[i].is_open)
			close_reader(merge, &merge->readers[i]);
	if (merge->is_damaged)
		sink_note(sink, "the program overwrote some of the record of its own accesses");
	for (size_t i = 0; listeners[i]; i++)
		listeners[i]->finish(merge->states[i], sink, is_whole && !merge->is_damaged);
	sites_deinit(&merge->sites);
	extents_deinit(&merge->extents);
	vec_deinit(&merge->stops);
	free(merge);
}
