#include "runtime/accesses/accesses.h"

#include "format/access_stream.h"
#include "runtime/accesses/sampling.h"
#include "runtime/accesses/sweeps.h"
#include "runtime/real.h"
#include "runtime/system_call.h"
#include "runtime/text.h"
#include "runtime/thread.h"

#include <linux/futex.h>
#include <sys/single_threaded.h>
#include <time.h>

enum {
	PRODUCER_COUNT = 3, // The thread's own, and those of signal handlers that interrupt it.
	PAUSE_NS = 60000,
	LONGEST_PAUSE_NS = 50000000,
	LONE_STAMP_EVERY = 4096,
	RING_PATIENCE = 2000, // Pauses, while the recorder frees the rings of threads that have ended.
};

struct producer {
	struct access_ring *ring;
	uint64_t head, limit; // At the limit it needs room, or a stamp.
	uint32_t generation;
	volatile bool is_busy;
	bool is_refused;
	bool streams; // Its events go past the caches, and are published only at the limit.
};

static struct access_stream *_Atomic stream;
static uint32_t sweep_site; // Any table's will do.
static _Thread_local struct producer producers[PRODUCER_COUNT];

// Relaxed, here and wherever a counter or a flag of the stream is changed: they publish nothing.
static void note_loss(enum stream_loss loss)
{
	atomic_fetch_or_explicit(&stream->losses, loss, memory_order_relaxed);
}

static bool is_heard(void)
{
	if (!process.is_recording)
		note_loss(LOSS_STOPPED);
	return process.is_recording && !stream->is_stopped &&
	       !(*(volatile int *)&stream->presence.__data.__lock & FUTEX_OWNER_DIED);
}

static void pause_for(long length_ns)
{
	uint32_t never = 0;
	system_call(SYS_futex, &never, FUTEX_WAIT_PRIVATE, 0, (&(struct timespec){ .tv_nsec = length_ns }));
}

static struct access_ring *try_rings(void)
{
	for (uint32_t i = 0; i < ACCESS_RING_COUNT; i++) {
		struct ring_owner *owner = &stream->owners[i];
		// Pairs with the release of RING_FREE in the recorder, which has emptied the ring.
		if (!atomic_compare_exchange_strong(&owner->state, &(uint32_t){ RING_FREE }, RING_CLAIMED))
			continue;
		owner->pid = (uint32_t)system_call(SYS_getpid);
		owner->tid = (uint32_t)system_call(SYS_gettid);
		owner->namespace = process.namespace;
		owner->space = *process.generation;
		owner->image = process.image;
		for (uint32_t count = stream->ring_count; count <= i;)
			atomic_compare_exchange_weak(&stream->ring_count, &count, i + 1);
		// Pairs with the recorder's acquire of the state.
		atomic_store_explicit(&owner->state, RING_OPEN, memory_order_release);
		return &stream->rings[i];
	}
	return NULL;
}

static void claim_ring(struct producer *producer)
{
	for (int tries = 0; is_heard() && !(producer->ring = try_rings()); tries++) {
		if (tries == RING_PATIENCE || stream->losses & LOSS_NO_RING) {
			note_loss(LOSS_NO_RING);
			return;
		}
		pause_for(PAUSE_NS);
	}
}

// A line that two cores take in turns can cost ten times as much as one that goes by way of the memory. Only a fence
// puts such stores in order with others.
#ifdef __x86_64__
#define CAN_STREAM true

static inline void store_past_caches(struct access_event *place, struct access_event event)
{
	__asm__ volatile("movnti %1, %0" : "=m"(place->address) : "r"(event.address));
	__asm__ volatile("movnti %2, %0"
			 : "=m"(place->site), "=m"(place->number)
			 : "r"((uint64_t)event.number << 32 | event.site));
}

static inline void await_stores(void)
{
	__asm__ volatile("sfence" : : : "memory");
}
#else
#define CAN_STREAM false
#define store_past_caches(place, event) (void)0
#define await_stores() (void)0
#endif

static void publish(struct producer *producer)
{
	if (!producer->ring || !producer->streams)
		return;
	await_stores();
	// Pairs with the recorder's acquire of head.
	atomic_store_explicit(&producer->ring->head, producer->head, memory_order_release);
}

static inline void append(struct producer *producer, struct access_event event)
{
	struct access_ring *ring = producer->ring;
	uint64_t head = producer->head;
	producer->head = head + 1;
	if (producer->streams) {
		store_past_caches(&ring->events[head % ACCESS_RING_EVENTS], event);
		// The kernel's own fences come between this and the recorder's reading of it.
		atomic_store_explicit(&ring->streamed, head + 1, memory_order_release);
		return;
	}
	ring->events[head % ACCESS_RING_EVENTS] = event;
	// Pairs with the recorder's acquire of head.
	atomic_store_explicit(&ring->head, head + 1, memory_order_release);
}

// Makes room for some events and stamps them, unless nobody listens.
static bool refill(struct producer *producer)
{
	if (producer->generation != *process.generation) {
		// A forked child's ring is its parent's.
		producer->generation = *process.generation;
		producer->ring = NULL;
		producer->head = producer->limit = producer->is_refused = 0;
	}
	publish(producer);
	// Threads are merged by their stamps, and a sampled run is steered by its events, so neither can wait for them.
	producer->streams = CAN_STREAM && __libc_single_threaded && !stream->sampling.is_on && producer == producers;
	if (!producer->ring && !producer->is_refused)
		claim_ring(producer);
	if (producer->ring && stream->is_stopped)
		producer->ring = NULL;
	uint64_t limit = producer->head + (__libc_single_threaded ? LONE_STAMP_EVERY : ACCESS_STAMP_EVERY);
	long pause_ns = PAUSE_NS; // It grows, or a crowd of waiting threads would take the CPUs from the recorder.
	// Pairs with the recorder's release of tail: it has read the events that we are about to overwrite.
	while (producer->ring &&
	       limit - atomic_load_explicit(&producer->ring->tail, memory_order_acquire) > ACCESS_RING_EVENTS) {
		if (is_heard())
			pause_for(pause_ns);
		else
			producer->ring = NULL;
		pause_ns = pause_ns < LONGEST_PAUSE_NS / 2 ? pause_ns * 2 : LONGEST_PAUSE_NS;
	}
	producer->is_refused = !producer->ring;
	if (producer->is_refused)
		return false;
	producer->limit = limit;
	append(producer, (struct access_event){ .address = now_ticks() });
	return true;
}

static inline bool has_room(const struct producer *producer)
{
	return producer->head != producer->limit && producer->generation == *process.generation;
}

static inline void set_busy(struct producer *producer, bool is_busy)
{
	atomic_signal_fence(memory_order_seq_cst); // These two keep the work on the ring between the changes.
	producer->is_busy = is_busy;
	atomic_signal_fence(memory_order_seq_cst);
}

static __attribute__((noinline)) void add_slowly(uint64_t address, uint32_t site, uint64_t number)
{
	struct producer *producer = producers;
	while (producer->is_busy)
		if (++producer == producers + PRODUCER_COUNT) {
			note_loss(LOSS_NO_RING);
			return;
		}
	set_busy(producer, true);
	// A failed read() or allocation gives a size that no range has.
	for (uint64_t left = number >> 40 ? 0 : number; has_room(producer) || refill(producer);) {
		uint32_t piece = left > UINT32_MAX ? 1U << 31 : (uint32_t)left;
		append(producer, (struct access_event){ address, site, piece });
		address += piece;
		if (!(left -= piece))
			break;
	}
	set_busy(producer, false);
}

static void add_event(uint64_t address, uint32_t site, uint64_t number)
{
	struct producer *producer = producers;
	if (__builtin_expect(!producer->is_busy && number <= UINT32_MAX, 1)) {
		set_busy(producer, true);
		bool fits = has_room(producer);
		if (__builtin_expect(fits, 1))
			append(producer, (struct access_event){ address, site, (uint32_t)number });
		set_busy(producer, false);
		if (__builtin_expect(fits, 1))
			return;
	}
	add_slowly(address, site, number);
}

static void add_string(uint64_t address, uint32_t site, uint64_t most_bytes)
{
	size_t length = address ? text_length((const char *)address, most_bytes) : 0;
	if (address)
		add_event(address, site, length < most_bytes ? length + 1 : length);
}

static void add_resumption(uint64_t address, uint32_t site, uint64_t number)
{
	// A handler that left by siglongjmp may have cut the adding of an event short.
	if (producers[0].is_busy && producers[0].ring) {
		const struct access_ring *ring = producers[0].ring;
		producers[0].head = producers[0].limit = ring->head > ring->streamed ? ring->head : ring->streamed;
		set_busy(producers, false);
	}
	add_event(address, site, number);
}

// No signal handler's event may come between the two.
static void add_sweep(const struct sweep_step *step, uint64_t first, uint32_t times)
{
	struct producer *producer = producers;
	set_busy(producer, true);
	if (times > 1 && (has_room(producer) || refill(producer)))
		append(producer, (struct access_event){ step->stride, sweep_site, times });
	if (has_room(producer) || refill(producer))
		append(producer, (struct access_event){ step->address + first * step->stride, (uint32_t)step->site,
							(uint32_t)step->number });
	set_busy(producer, false);
}

static void add_iterations(const struct sweep_step *steps, uint32_t count, uint64_t first, uint32_t times)
{
	for (uint32_t i = 0; i < count; i++)
		add_sweep(&steps[i], first, times);
}

// Between threads, the order of single accesses matters.
static bool add_plan(const struct sweep_step *steps, uint32_t count, uint64_t iterations)
{
	if (!__libc_single_threaded || producers[0].is_busy || !plan_is_orderless(steps, count, iterations))
		return false;
	// The first iteration and the last are told apart, since more of them may lie outside the plan.
	add_iterations(steps, count, 0, 1);
	for (uint64_t done = 1, times; done < iterations - 1; done += times) {
		times = iterations - 1 - done < SWEEP_MOST_TIMES ? iterations - 1 - done : SWEEP_MOST_TIMES;
		add_iterations(steps, count, done, (uint32_t)times);
	}
	add_iterations(steps, count, iterations - 1, 1);
	return true;
}

static void want_stamp(uint64_t address, uint32_t site, uint64_t number)
{
	(void)address, (void)site, (void)number;
	struct producer *producer = producers;
	if (__libc_single_threaded || producer->is_busy)
		return;
	set_busy(producer, true);
	producer->limit = producer->head;
	set_busy(producer, false);
}

void accesses_publish(void)
{
	struct producer *producer = producers;
	if (!producer->streams || producer->generation != *process.generation || producer->is_busy)
		return;
	set_busy(producer, true);
	publish(producer);
	producer->limit = producer->head;
	set_busy(producer, false);
}

void accesses_end_thread(void)
{
	for (struct producer *producer = producers; stream && producer < producers + PRODUCER_COUNT; producer++) {
		if (!producer->ring || producer->generation != *process.generation || producer->is_busy)
			continue;
		set_busy(producer, true);
		publish(producer);
		// Pairs with the recorder's acquire of the state: it then sees the last head.
		atomic_store_explicit(&stream->owners[producer->ring - stream->rings].state, RING_CLOSED,
				      memory_order_release);
		producer->ring = NULL;
		producer->head = producer->limit = 0;
		set_busy(producer, false);
	}
}

// The loader runs one constructor at a time.
static bool attach(void)
{
	if (!process.is_recording || process.settings.is_live)
		return false;
	long address = stream ? (long)stream : system_call(SYS_shmat, (int)process.settings.access_segment - 1, 0, 0);
	if (address < 0) {
		process.shared->cannot_stream = true;
		return false;
	}
	system_call(SYS_madvise, address, sizeof *stream, MADV_DONTDUMP);
	stream = (struct access_stream *)address;
	return true;
}

// Returns the number of the table's first site.
WRAPPER uint32_t taut_register_sites_4(const struct site_table *table, hook **hooks);
WRAPPER uint32_t taut_register_sites_4(const struct site_table *table, hook **hooks)
{
	if (!attach())
		return 0;
	size_t table_bytes = sizeof *table + table->site_count * sizeof(struct site_entry) + table->text_bytes;
	size_t size_bytes = (sizeof(struct stream_table) + table_bytes + 7) & ~(size_t)7;
	uint64_t offset = atomic_fetch_add_explicit(&stream->tables_bytes, size_bytes, memory_order_relaxed);
	if (offset + size_bytes > ACCESS_TABLES_BYTES) {
		note_loss(LOSS_NO_TABLE);
		return 0;
	}
	struct stream_table *copy = (struct stream_table *)(stream->tables + offset);
	copy->first_site = atomic_fetch_add_explicit(&stream->site_count, table->site_count, memory_order_relaxed) + 1;
	__builtin_memcpy(copy + 1, table, table_bytes);
	// Pairs with the acquire in sites_load().
	atomic_store_explicit(&copy->size_bytes, (uint32_t)size_bytes, memory_order_release);
	hooks[HOOK_EVENT] = hooks[HOOK_ACCESS] = hooks[HOOK_LOCAL] = hooks[HOOK_CALL] = hooks[HOOK_VITAL] = add_event;
	hooks[HOOK_READ] = add_event;
	hooks[HOOK_STRING] = add_string;
	hooks[HOOK_RESUME] = add_resumption;
	hooks[HOOK_STAMP] = want_stamp;
	hooks[HOOK_SWEEP] = AS_HOOK(add_plan);
	sweep_site = copy->first_site;
	if (stream->sampling.is_on)
		sampling_filter(&stream->sampling, hooks);
	return copy->first_site;
}
