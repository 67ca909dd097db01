// A stream is inside the program once both of its ends have been seen there. Relaxed throughout: a mark is made before
// the system call that wakes whoever looks at it.
#include "runtime/live/peers.h"

#include "runtime/live/ledger.h"
#include "runtime/live/live.h"
#include "runtime/live/tables.h"

enum {
	READER = 1, // Or the end that connected.
	WRITER = 2,
	BOTH_ENDS = READER | WRITER,
	CHANNEL_BITS = __builtin_ctz(LIVE_CHANNELS),
	WAKING_US = 4000, // An older gift is not what ended a poll.
};

static _Atomic uint64_t *connection_of(uint64_t key)
{
	return &board()->connections[live_hash(key, CHANNEL_BITS)];
}

static bool is_stream(uint64_t key)
{
	return key_kind(key) == OBJECT_PIPE || key_kind(key) == OBJECT_SOCKET || key_kind(key) == OBJECT_EVENTFD;
}

// Returns the ends that have been seen.
static uint64_t mark(uint64_t channel, uint64_t ends)
{
	_Atomic uint64_t *entry = &board()->channels[live_hash(channel, CHANNEL_BITS)];
	uint64_t seen = atomic_load_explicit(entry, memory_order_relaxed), wanted;
	do
		wanted = (seen >> 2 == channel << 2 >> 2 ? seen : channel << 2) | ends;
	while (ends && wanted != seen &&
	       !atomic_compare_exchange_weak_explicit(entry, &seen, wanted, memory_order_relaxed,
						      memory_order_relaxed));
	return wanted & BOTH_ENDS;
}

static bool is_inside(uint64_t key)
{
	if (key_kind(key) == OBJECT_SOCKET)
		return mark(atomic_load_explicit(connection_of(key), memory_order_relaxed), 0) == BOTH_ENDS;
	return is_stream(key) && mark(key, 0) == BOTH_ENDS;
}

static void connect_end(uint64_t key, uint64_t connection, uint64_t ends)
{
	atomic_store_explicit(connection_of(key), connection, memory_order_relaxed);
	mark(connection, ends);
}

void live_note_socket(uint64_t key, const struct event_descriptor *details)
{
	if (details->role != SOCKET_UNPAIRED)
		connect_end(key, details->connection, details->role == SOCKET_CONNECTED ? READER : WRITER);
}

void peers_pair(uint64_t key, uint64_t other_key)
{
	connect_end(key, key, READER);
	connect_end(other_key, key, WRITER);
}

void peers_note_close(uint64_t key)
{
	if (key_kind(key) == OBJECT_PIPE)
		mark(key, WRITER);
}

void peers_note_gift(uint64_t now)
{
	atomic_store_explicit(&board()->gift_ticks, now, memory_order_relaxed);
}

void peers_note_transfer(uint64_t key, uint64_t now)
{
	if (is_inside(key))
		peers_note_gift(now);
}

enum waker peers_expect(const struct wait *wait)
{
	switch (wait->call) {
	case CALL_SLEEP:
	case CALL_IO:
		return WAKER_OUTSIDE;
	case CALL_READ:
	case CALL_WRITE:
		if (!is_stream(wait->object))
			return WAKER_OUTSIDE;
		if (wait->kind != OBJECT_SOCKET)
			mark(wait->object, wait->call == CALL_READ ? READER : WRITER);
		return WAKER_EITHER;
	case CALL_UNKNOWN:
	case CALL_FUTEX:
	case CALL_POLL:
	case CALL_SIGNAL:
	case CALL_ACCEPT:
	case CALL_CONNECT:
		return WAKER_EITHER;
	default:
		return wait->deadline ? WAKER_EITHER : WAKER_THREAD;
	}
}

bool peers_was_outside(const struct wait *wait, enum status status, uint64_t value, uint64_t object,
		       uint64_t began_ticks, uint64_t now)
{
	uint64_t gift_ticks = atomic_load_explicit(&board()->gift_ticks, memory_order_relaxed);
	bool follows_gift = gift_ticks > began_ticks && gift_ticks + ticks_of_us(WAKING_US) > now;
	if (status == STATUS_TIMEOUT)
		return true;
	if (status == STATUS_INTERRUPTED)
		return !follows_gift;
	switch (wait->call) {
	case CALL_SLEEP:
	case CALL_IO:
		return true;
	case CALL_READ:
	case CALL_WRITE:
	case CALL_CONNECT:
		// A writer may end without having written or closed.
		return !is_inside(wait->object) && !(wait->kind == OBJECT_PIPE && !value && follows_gift);
	case CALL_ACCEPT:
		return !is_inside(object) && !follows_gift;
	case CALL_POLL:
	case CALL_SIGNAL:
		return !follows_gift;
	case CALL_FUTEX:
		return wait->kind == OBJECT_FILE && !follows_gift;
	default:
		return false;
	}
}
