// Reads the records of ranks and of what their calls did.
#include "load/draft.h"

void message_draft_deinit(struct message_draft *messages)
{
	vec_deinit(&messages->ranks);
	vec_deinit(&messages->operations);
	vec_deinit(&messages->open_calls);
	map_deinit(&messages->rank_numbers);
}

static uint32_t narrowed(uint64_t value)
{
	return (uint32_t)MIN(value, INT32_MAX);
}

static uint32_t add_call(struct draft *draft, uint32_t thread, int64_t time_ns)
{
	struct messages *messages = &draft->model->messages;
	vec_push(
		&messages->calls,
		(struct message_call){ .from_ns = time_ns, .to_ns = time_ns, .thread = thread, .is_unfinished = true });
	return (uint32_t)messages->calls.count - 1;
}

bool note_message_event(struct draft *draft, uint32_t thread, struct event *event)
{
	u32_vec *open_calls = &draft->messages.open_calls;
	if (event->kind == EVENT_WAIT && event->call == CALL_MESSAGE) {
		vec_extend(open_calls, thread + 1);
		event->value = open_calls->items[thread] = add_call(draft, thread, event->time_ns);
		return true;
	}
	if (thread >= open_calls->count || !open_calls->items[thread])
		return true;
	if (event->kind != EVENT_WAIT && event->kind != EVENT_RESUME)
		return event->kind == EVENT_ENTER || event->kind == EVENT_LEAVE;
	struct message_call *call = &draft->model->messages.calls.items[open_calls->items[thread]];
	call->to_ns = MAX(event->time_ns, call->from_ns);
	call->is_unfinished = false;
	open_calls->items[thread] = 0;
	return true;
}

static uint32_t enclosing_call(struct draft *draft, uint32_t thread, int64_t time_ns)
{
	if (thread < draft->messages.open_calls.count && draft->messages.open_calls.items[thread])
		return draft->messages.open_calls.items[thread];
	uint32_t call = add_call(draft, thread, time_ns);
	vec_last(&draft->model->messages.calls)->is_unfinished = false;
	struct thread *own = &draft->model->threads.items[thread];
	vec_push(&own->events,
		 (struct event){ .time_ns = time_ns, .kind = EVENT_WAIT, .call = CALL_MESSAGE, .value = call });
	vec_push(&own->events, (struct event){ .time_ns = time_ns, .kind = EVENT_RESUME });
	return call;
}

static struct operation operation_of(const struct record *record)
{
	const struct record_message_send *send = &record->message_send;
	const struct record_message_receive *receive = &record->message_receive;
	const struct record_collective *collective = &record->collective;
	switch (record->kind) {
	case RECORD_MESSAGE_SEND:
		return (struct operation){ .communicator = send->communicator,
					   .tag = send->tag,
					   .bytes = send->bytes,
					   .request = send->request,
					   .peer = narrowed(send->peer),
					   .is_synchronous = send->synchronous,
					   .is_buffered = send->buffered };
	case RECORD_MESSAGE_RECEIVE:
		return (struct operation){ .communicator = receive->communicator,
					   .tag = receive->tag,
					   .bytes = receive->bytes,
					   .request = receive->request,
					   .peer = narrowed(receive->peer),
					   .is_any = receive->any_source,
					   .is_probe = receive->probe };
	case RECORD_COLLECTIVE:
		return (struct operation){ .communicator = collective->communicator,
					   .bytes = collective->bytes,
					   .request = collective->request,
					   .index = collective->index,
					   .peer = narrowed(collective->root),
					   .pattern = (uint8_t)collective->pattern };
	case RECORD_MESSAGE_POST:
		return (struct operation){ .request = record->message_post.request };
	default:
		return (struct operation){ .request = record->message_done.request };
	}
}

static void add_operation(struct draft *draft, const struct record *record, uint32_t thread)
{
	// No message is larger, and sums of a great many cannot overflow.
	static const uint64_t most_bytes = UINT64_C(1) << 40;
	struct operation operation = operation_of(record);
	operation.kind = (uint8_t)record->kind;
	operation.bytes = MIN(operation.bytes, most_bytes);
	operation.call = enclosing_call(draft, thread, record->time_ns);
	struct message_call *call = &draft->model->messages.calls.items[operation.call];
	operation.time_ns = call->from_ns;
	call->does_something = true;
	call->begins_something |= record->kind == RECORD_MESSAGE_RECEIVE ? !operation.request && !operation.is_probe
									 : record->kind != RECORD_MESSAGE_DONE;
	vec_push(&draft->messages.operations, operation);
}

bool read_message_record(struct draft *draft, const struct record *record, uint32_t thread)
{
	struct model *model = draft->model;
	if (record->kind < RECORD_RANK || record->kind > RECORD_MESSAGE_DONE)
		return false;
	if (!thread)
		return true;
	if (record->kind == RECORD_RANK) {
		struct rank rank = { .number = narrowed(record->rank.number),
				     .size = narrowed(record->rank.size),
				     .thread = thread,
				     .host = string_set_intern(&model->code.texts, record->rank.host) };
		vec_push(&draft->messages.ranks, (struct traced_rank){ rank, record->rank.job, record->rank.unix_ns });
	} else if (record->kind == RECORD_MEMBER) {
		// Until the ranks are numbered, `rank` is the thread.
		vec_push(&model->messages.memberships,
			 (struct membership){ record->member.communicator, thread, narrowed(record->member.number),
					      narrowed(record->member.size),
					      string_set_intern(&model->code.texts, record->member.name) });
	} else {
		add_operation(draft, record, thread);
	}
	return true;
}
