// The steps that turn the records of MPI calls into the model's messages, waits and needs, in their order.
#pragma once

#include "base/duration.h"
#include "model/model.h"

// A call that lasts this much longer than its bytes explain was waiting for something.
#define STALL_NS (50 * MICROSECOND_NS)

struct draft;

// What a call did, as its record says.
struct operation {
	int64_t time_ns; // When the call began.
	uint64_t communicator, tag, bytes, request;
	uint64_t index;
	uint32_t call, peer;
	uint8_t kind, pattern;
	bool is_synchronous, is_buffered, is_any, is_probe;
};

struct traced_rank {
	struct rank rank;
	uint64_t job, unix_ns;
};

struct message_draft {
	VEC(struct traced_rank) ranks;
	VEC(struct operation) operations;
	u32_vec open_calls;      // By thread.
	struct map rank_numbers; // (job, number) to the rank.
	bool has_one_clock;      // One recorder stamped every rank's records.
	bool has_window;
	bool has_doubts; // Some messages can be matched only by their times.
};

void message_draft_deinit(struct message_draft *messages);

// reading.c. Both return whether they took the record. `thread` is the model's number of the record's thread.
bool read_message_record(struct draft *draft, const struct record *record, uint32_t thread);
// Gives the event of a `wait` or a `resume` its call, and says whether any other event may stay where it is.
bool note_message_event(struct draft *draft, uint32_t thread, struct event *event);

// While threads still have the numbers of their first mention:
// ranks.c: numbers the ranks, gives each thread and call its own, and warns of those that are missing.
void settle_ranks(struct draft *draft);
// matching.c: pairs sends with receives, and gathers the parties of each collective.
void match_messages(struct draft *draft, bool has_true_times);
// clocks.c: moves each rank's times so that nothing arrives before it was sent. Returns whether anything did.
bool align_clocks(struct draft *draft);
// launchers.c: drops the library's idle threads, and leaves of a launcher only a parent that waits for its ranks.
void hide_launchers(struct draft *draft);

// Once threads have their gaps:
// calls.c: ends each call's stack in its routine, and drops the samples inside it.
void name_message_calls(struct draft *draft);
// polls.c: makes one call of tests that do nothing but wait, and a polling loop of those that fill the time with work.
void merge_polls(struct draft *draft);
// calls.c: finds each call among its thread's events, whenever those have changed.
void bind_message_calls(struct model *model);
// needs.c: finds what each call needed, and until when it waited for that.
void find_needs(struct draft *draft);
// waits.c: makes blocks of those waits, whether the thread spun or slept in them.
void make_message_blocks(struct draft *draft);

// unwrapped.c: warns of samples inside MPI that lie in no recorded call. Also for a trace without ranks.
void warn_of_unwrapped_calls(struct model *model);

// For all these steps.
static inline bool is_message_wait(const struct event *event)
{
	return event->kind == EVENT_WAIT && event->call == CALL_MESSAGE && event->value;
}

// calls.c. The stack of a call to a function that is known only by its name.
uint32_t routine_stack(struct code *code, uint32_t caller, const char *name);
