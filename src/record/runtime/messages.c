// What MPI calls did. Brief ones can come by the million, so each of their operations is one record, call and all.
#include "format/acts.h"
#include "record/rank.h"
#include "record/runtime/state.h"

enum {
	MAX_BRIEF_ACTS = 32,
};

#define AS_NAME(name, argument_count) [ROUTINE_##name] = "MPI_" #name,

uint32_t messages_routine(struct event_reader *reader, uint64_t routine)
{
	static const char *const names[ROUTINE_COUNT] = { TAUT_ROUTINES(AS_NAME) };
	if (!routine || routine >= ROUTINE_COUNT)
		return 0;
	if (!reader->routines[routine])
		reader->routines[routine] = tracker_object(
			reader->tracker, (struct record_object){ .kind = OBJECT_ROUTINE, .name = names[routine] });
	return reader->routines[routine];
}

static void put_rank(struct event_reader *reader, const struct writer *writer, const struct record_message_act *rank)
{
	// One figure for all, which tells a reader that one clock stamped them.
	reader->unix_ns = reader->unix_ns ?: (uint64_t)(reader->origin_ns + reader->wall_clock_ahead_ns);
	rank_put(reader->tracker, (struct record_rank){ .thread = writer->thread,
							.number = rank->peer,
							.size = rank->tag,
							.job = rank->communicator,
							.unix_ns = reader->unix_ns });
}

// In place: a copy by wide loads would wait for these stores.
static inline void fill_act(struct record_message_act *did, const struct event *event, uint64_t bytes)
{
	did->act = event->detail;
	did->peer = (uint32_t)event->site;
	did->tag = event->site >> 32;
	did->communicator = event->object;
	did->bytes = bytes;
	did->request = event->number;
	did->routine = did->stack = 0;
	did->length_ns = 0;
}

void messages_add(struct event_reader *reader, struct writer *writer, const struct event *event, int64_t time_ns)
{
	struct record_message_act did;
	fill_act(&did, event, event->payload_bytes == sizeof(uint64_t) ? reader->payload.word : 0);
	if (did.act < ACT_COUNT) {
		struct record records[ACT_MAX_RECORDS];
		act_spell_out(&(struct record){ RECORD_MESSAGE_ACT, .message_act = did }, records);
		reader_put(reader, writer, records);
	} else if (did.act == INTRODUCE_RANK) {
		put_rank(reader, writer, &did);
	} else if (did.act == INTRODUCE_MEMBER) {
		tracker_put(reader->tracker,
			    &(struct record){ RECORD_MEMBER,
					      .member = { writer->thread, did.communicator, did.peer, did.tag, "" } });
	} else {
		reader->damaged_count++;
	}
	if (event->kind == EVENT_LAST_OPERATION && is_in_mpi(writer))
		waits_resume(reader, writer, &(struct event){ .number = writer->waits[writer->wait_count - 1].number },
			     time_ns);
}

// False unless the event is whole, and has no more than a word of payload. Each field is read once.
static inline bool read_event(struct cursor *cursor, struct event *event, uint64_t *payload)
{
	const volatile struct event *shared = (const struct event *)cursor_take(cursor, sizeof *event);
	if (!shared)
		return false;
	*event = (struct event){ shared->kind,  shared->detail, shared->payload_bytes, shared->number,
				 shared->ticks, shared->object, shared->site };
	*payload = event->payload_bytes ? cursor_u64(cursor) : 0;
	return !cursor->overrun && (!event->payload_bytes || event->payload_bytes == sizeof *payload);
}

// Returns how many acts a brief call has, or 0 if anything else comes before its end.
static size_t read_acts(struct cursor *cursor, struct record acts[MAX_BRIEF_ACTS], uint64_t *end_ticks)
{
	for (size_t count = 0; count < MAX_BRIEF_ACTS;) {
		struct event event;
		uint64_t bytes;
		if (!read_event(cursor, &event, &bytes) || event.detail >= ACT_COUNT ||
		    (event.kind != EVENT_OPERATION && event.kind != EVENT_LAST_OPERATION))
			break;
		fill_act(&acts[count++].message_act, &event, bytes);
		*end_ticks = event.ticks;
		if (event.kind == EVENT_LAST_OPERATION)
			return count;
	}
	return 0;
}

static bool take_call(struct event_reader *reader, struct writer *writer, struct cursor *cursor)
{
	struct event wait;
	union {
		uint64_t word;
		struct event_wait details;
	} payload;
	if (!read_event(cursor, &wait, &payload.word) || !is_message_call(&wait))
		return false;
	struct record acts[MAX_BRIEF_ACTS];
	uint64_t end_ticks = 0;
	size_t count = read_acts(cursor, acts, &end_ticks);
	int64_t begun_ns = MAX(reader_time_ns(reader, wait.ticks), writer->last_ns);
	int64_t end_ns = MAX(reader_time_ns(reader, end_ticks), begun_ns + 1);
	uint32_t routine = messages_routine(reader, wait.object), stack = payload.details.stack;
	if (!count || !routine || end_ns >= reader->until_ns)
		return false;
	acts->message_act.routine = routine;
	acts->message_act.stack = copies_knows_stack(reader, writer, stack)
					  ? stack
					  : copies_unwind_wait(reader, writer, wait.site, stack).stack;
	acts[count - 1].message_act.length_ns = end_ns - begun_ns;
	writer->last_ns = begun_ns;
	for (struct record *act = acts; act < acts + count; act++) {
		act->kind = RECORD_MESSAGE_ACT;
		reader_put(reader, writer, act);
	}
	writer->last_ns = end_ns;
	return true;
}

// Nothing that another writer does depends on these, so they need not wait their turn among its events.
bool messages_take_calls(struct event_reader *reader, struct writer *writer)
{
	if (!writer->thread || writer->is_waiting || writer->registers.known)
		return false;
	struct cursor cursor = chunks_rest(reader, writer);
	size_t size_bytes = cursor.left_bytes, taken_bytes = 0;
	while (take_call(reader, writer, &cursor))
		taken_bytes = size_bytes - cursor.left_bytes;
	chunks_skip(reader, writer, taken_bytes);
	return taken_bytes > 0;
}
