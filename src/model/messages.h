// What the ranks of an MPI program said to each other, and what each of their calls needed. Entry 0 of the ranks, the
// calls, the messages and the collectives means "none".
#pragma once

#include "base/vec.h"
#include "format/records.h"

#include <stdbool.h>

struct rank {
	uint32_t job; // Counted from 1: a recording may hold several runs of a launcher.
	uint32_t number, size;
	uint32_t thread; // The one that began MPI; 0 if it lived outside the kept part.
	const char *host;
	const char *label;          // "rank 3".
	int64_t waited_ns, spun_ns; // In its calls, for other ranks; and how much of that it was on a core.
};

// One rank's place in a communicator.
struct membership {
	uint64_t communicator;
	uint32_t rank, number, size;
	const char *name;
};

enum wait_state {
	WAIT_NONE,
	WAIT_LATE_SENDER,
	WAIT_LATE_RECEIVER,
	WAIT_COLLECTIVE,
	WAIT_UNRECORDED, // For a rank or a message that the trace lacks.
	WAIT_UNFINISHED, // The call never returned.
	WAIT_STATE_COUNT
};

// A call waits until `ready_ns`, and from then on works inside MPI. Its events have its number as their `value`.
struct message_call {
	int64_t from_ns, ready_ns, to_ns;
	uint32_t rank;
	uint32_t thread, event; // Its wait. Both are 0 outside the kept part, and for a test that a later call took in.
	uint32_t cause;         // The call of another rank whose beginning it waited for last.
	uint8_t state;
	bool does_something, begins_something, is_unfinished;
	bool is_init, is_finalize;
};

struct message {
	uint32_t send, send_end; // The calls in which each side began and ended, or 0.
	uint32_t post, receive;
	uint32_t probe;    // The first call that found it without taking it.
	uint32_t from, to; // Ranks, or 0 for one that was not recorded.
	uint32_t to_number;
	uint64_t communicator, tag, bytes;
	bool is_synchronous, is_buffered;
	bool is_any;      // Its receiver would have taken another rank's just as well.
	bool is_doubtful; // Records of its channel are missing, so it was matched by time.
};

// One rank's part in a collective.
struct attendance {
	uint32_t collective;
	uint32_t begin, end; // Calls.
	uint64_t bytes;
};

struct collective {
	uint64_t communicator;
	uint32_t first_party, party_count; // In the order of their ranks.
	uint32_t root;                     // The call in which the root began, or 0.
	uint8_t pattern;
	bool lacks_ranks, is_doubtful;
};

// `call` cannot end until a latency after `source` has begun or, without one, after all have come to the collective.
struct need {
	uint32_t call, source;
	uint32_t message, collective; // The one that it comes from.
	int32_t latency_ns;           // As recorded.
	uint8_t hops;                 // The number of one-way trips in that time.
	uint8_t state;
	bool is_remote; // Between hosts.
	bool is_guess;  // The trace cannot tell whether it exists.
};

struct messages {
	VEC(struct rank) ranks; // By job and number.
	VEC(struct membership) memberships;
	VEC(struct message_call) calls;
	VEC(struct message) sent;
	VEC(struct collective) collectives;
	VEC(struct attendance) parties;
	VEC(struct need) needs; // In the order of their calls.
	int64_t latency_ns[2];  // Of a small message within a host, and between hosts.
	int64_t skew_ns;        // The most by which a rank's clock was moved.
};

void messages_init(struct messages *messages);
void messages_deinit(struct messages *messages);

static inline bool has_ranks(const struct messages *messages)
{
	return messages->ranks.count > 1;
}

static inline bool call_is_set_up(const struct message_call *call)
{
	return call->is_init || call->is_finalize;
}

// The call in which the receiver first learnt of the message.
static inline uint32_t message_arrival(const struct message *message)
{
	return message->probe ? message->probe : message->receive;
}

// The call's needs lie from here on, for as long as they are that call's. NULL past the last of all.
const struct need *first_need(const struct messages *messages, uint32_t call);

// Whether the need is that of a receiver for the message itself.
static inline bool is_arrival(const struct messages *messages, const struct need *need)
{
	const struct message *message = &messages->sent.items[need->message];
	return need->message && need->source == message->send && need->call == message_arrival(message);
}

const char *wait_state_name(enum wait_state state);
