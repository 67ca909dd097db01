#include "format/acts.h"

#include "base/duration.h"

#include <sys/param.h>

_Static_assert(ACT_COUNT - ACT_ALL == PATTERN_COUNT, "each pattern needs an act");

static struct record operation_of(const struct record_message_act *did)
{
	switch (did->act) {
	case ACT_DONE:
		return (struct record){ RECORD_MESSAGE_DONE, .message_done.request = did->request };
	case ACT_POST:
		return (struct record){ RECORD_MESSAGE_POST, .message_post.request = did->request };
	case ACT_SEND:
	case ACT_SYNCHRONOUS_SEND:
	case ACT_BUFFERED_SEND:
		return (struct record){ RECORD_MESSAGE_SEND,
					.message_send = { did->peer, did->tag, did->communicator, did->bytes,
							  did->request, did->act == ACT_SYNCHRONOUS_SEND,
							  did->act == ACT_BUFFERED_SEND } };
	case ACT_RECEIVE:
	case ACT_ANY_RECEIVE:
	case ACT_PROBE:
	case ACT_ANY_PROBE:
		return (struct record){ RECORD_MESSAGE_RECEIVE,
					.message_receive = { did->peer, did->tag, did->communicator, did->bytes,
							     did->request,
							     did->act == ACT_ANY_RECEIVE || did->act == ACT_ANY_PROBE,
							     did->act == ACT_PROBE || did->act == ACT_ANY_PROBE } };
	default:
		return (struct record){ RECORD_COLLECTIVE,
					.collective = { MIN(did->act - ACT_ALL, PATTERN_LOOSE), did->communicator,
							did->peer, did->bytes, did->request, did->tag } };
	}
}

size_t act_spell_out(const struct record *record, struct record records[ACT_MAX_RECORDS])
{
	const struct record_message_act *did = &record->message_act;
	size_t count = 0;
	if (did->routine)
		records[count++] = (struct record){ RECORD_WAIT, record->thread, record->time_ns,
						    .wait = { CALL_MESSAGE, did->routine, .stack = did->stack } };
	records[count] = operation_of(did);
	records[count].thread = record->thread;
	records[count++].time_ns = record->time_ns;
	if (did->length_ns)
		records[count++] = (struct record){ RECORD_RESUME, record->thread,
						    MIN(record->time_ns + did->length_ns, MAX_TIME_NS),
						    .resume.status = STATUS_OK };
	return count;
}
