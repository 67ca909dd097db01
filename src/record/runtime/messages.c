// What MPI calls did.
#include "record/rank.h"
#include "record/runtime/state.h"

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

static void put_rank(struct event_reader *reader, const struct writer *writer, const struct event_operation *rank)
{
	// One figure for all, which tells a reader that one clock stamped them.
	reader->unix_ns = reader->unix_ns ?: (uint64_t)(reader->origin_ns + reader->wall_clock_ahead_ns);
	rank_put(reader->tracker, (struct record_rank){ .thread = writer->thread,
							.number = rank->peer,
							.size = rank->tag,
							.job = rank->communicator,
							.unix_ns = reader->unix_ns });
}

void messages_add(struct event_reader *reader, struct writer *writer)
{
	const struct event_operation *did = &reader->payload.operation;
	struct record record = { .kind = did->kind };
	switch (record.kind) {
	case RECORD_RANK:
		put_rank(reader, writer, did);
		return;
	case RECORD_MEMBER:
		record.member = (struct record_member){ writer->thread, did->communicator, did->peer, did->tag, "" };
		tracker_put(reader->tracker, &record);
		return;
	case RECORD_MESSAGE_SEND:
		record.message_send = (struct record_message_send){ did->peer,
								    did->tag,
								    did->communicator,
								    did->bytes,
								    did->request,
								    (did->flags & OPERATION_SYNCHRONOUS) != 0,
								    (did->flags & OPERATION_BUFFERED) != 0 };
		break;
	case RECORD_MESSAGE_RECEIVE:
		record.message_receive = (struct record_message_receive){ did->peer,
									  did->tag,
									  did->communicator,
									  did->bytes,
									  did->request,
									  (did->flags & OPERATION_ANY_SOURCE) != 0,
									  (did->flags & OPERATION_PROBE) != 0 };
		break;
	case RECORD_COLLECTIVE:
		record.collective = (struct record_collective){ MIN(did->pattern, PATTERN_LOOSE),
								did->communicator,
								did->peer,
								did->bytes,
								did->request,
								did->tag };
		break;
	case RECORD_MESSAGE_POST:
		record.message_post.request = did->request;
		break;
	case RECORD_MESSAGE_DONE:
		record.message_done.request = did->request;
		break;
	default:
		reader->damaged_count++;
		return;
	}
	reader_put(reader, writer, &record);
}
