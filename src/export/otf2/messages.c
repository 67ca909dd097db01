// The model's messages and collectives as OTF2's MPI events.
#include "export/otf2/writer.h"

#include "base/memory.h"

#include <string.h>

// In their order within a call. The first four come at its beginning.
enum mark_kind {
	MARK_POST,
	MARK_SEND,
	MARK_JOIN,
	MARK_GATHER,
	MARK_SENT,
	MARK_RECEIVE,
	MARK_LEAVE,
};

static uint32_t rank_of(const struct messages *messages, uint32_t call)
{
	return messages->calls.items[call].rank;
}

static uint32_t team_of(struct otf2_messages *writer, uint32_t rank, uint64_t communicator)
{
	uint32_t job = writer->model->messages.ranks.items[rank].job;
	uint32_t team = map_number(&writer->communicators, job, communicator) - 1;
	if (team == writer->teams.count)
		vec_push(&writer->teams, (struct otf2_team){ .name = team ? "" : "MPI_COMM_WORLD" });
	return team;
}

// A rank's place follows from the order in which this is first asked.
static uint32_t place_of(struct otf2_messages *writer, uint32_t team, uint32_t rank)
{
	if (!map_get(&writer->places, team, rank)) {
		vec_push(&writer->teams.items[team].ranks, rank);
		map_set(&writer->places, team, rank, writer->teams.items[team].ranks.count);
	}
	return (uint32_t)map_get(&writer->places, team, rank) - 1;
}

static int compare_memberships(const void *left, const void *right)
{
	return COMPARE(((const struct membership *)left)->number, ((const struct membership *)right)->number);
}

static void find_teams(struct otf2_messages *writer)
{
	const struct messages *messages = &writer->model->messages;
	for (uint32_t rank = 1; rank < messages->ranks.count; rank++)
		place_of(writer, team_of(writer, rank, 0), rank);
	VEC(struct membership) sorted = { 0 };
	vec_each(membership, &messages->memberships)
		if (membership->rank && membership->communicator)
			vec_push(&sorted, *membership);
	vec_sort(&sorted, compare_memberships);
	vec_each(membership, &sorted) {
		uint32_t team = team_of(writer, membership->rank, membership->communicator);
		place_of(writer, team, membership->rank);
		writer->teams.items[team].name = membership->name;
	}
	vec_deinit(&sorted);
}

static void add_mark(struct otf2_messages *writer, uint32_t number, enum mark_kind kind, size_t index)
{
	const struct message_call *call = &writer->model->messages.calls.items[number];
	if (call->thread && call->rank && !call_is_set_up(call))
		vec_push(&writer->marks,
			 (struct otf2_mark){ call->thread, call->event, number, (uint32_t)index, kind });
}

static int compare_marks(const void *left, const void *right)
{
	const struct otf2_mark *a = left;
	const struct otf2_mark *b = right;
	if (a->thread != b->thread || a->event != b->event)
		return COMPARE(map_pair(a->thread, a->event), map_pair(b->thread, b->event));
	return COMPARE(map_pair(a->kind, a->index), map_pair(b->kind, b->index));
}

void otf2_messages_init(struct otf2_messages *writer, const struct model *model)
{
	*writer = (struct otf2_messages){ .model = model };
	const struct messages *messages = &model->messages;
	find_teams(writer);
	for (size_t i = 1; i < messages->sent.count; i++) {
		const struct message *message = &messages->sent.items[i];
		// A message that reaches beyond the kept part would put all later ones out of step.
		if (!message->to || !messages->calls.items[message->send].thread)
			continue;
		add_mark(writer, message->send, MARK_SEND, i);
		add_mark(writer, message->send_end == message->send ? 0 : message->send_end, MARK_SENT, i);
		add_mark(writer, message->post == message->receive ? 0 : message->post, MARK_POST, i);
		add_mark(writer, message->receive, MARK_RECEIVE, i);
	}
	for (size_t i = 1; i < messages->collectives.count; i++) {
		const struct collective *collective = &messages->collectives.items[i];
		size_t first = collective->first_party, end = first + collective->party_count;
		bool is_whole = true;
		for (const struct attendance *party = &messages->parties.items[first];
		     party < &messages->parties.items[end]; party++)
			is_whole &=
				messages->calls.items[party->begin].thread && messages->calls.items[party->end].thread;
		for (size_t at = first; is_whole && at < end; at++) {
			const struct attendance *party = &messages->parties.items[at];
			add_mark(writer, party->begin, party->begin == party->end ? MARK_GATHER : MARK_JOIN, at);
			add_mark(writer, party->end, MARK_LEAVE, at);
		}
	}
	vec_sort(&writer->marks, compare_marks);
}

void otf2_messages_deinit(struct otf2_messages *writer)
{
	vec_each(team, &writer->teams)
		vec_deinit(&team->ranks);
	vec_deinit(&writer->teams);
	vec_deinit(&writer->marks);
	map_deinit(&writer->communicators);
	map_deinit(&writer->places);
}

// By the name of the routine that began it, such as MPI_Iallreduce.
static OTF2_CollectiveOp operation_of(const struct model *model, const struct message_call *call)
{
	static const char *const names[] = { "barrier",
					     "bcast",
					     "gather",
					     "gatherv",
					     "scatter",
					     "scatterv",
					     "allgather",
					     "allgatherv",
					     "alltoall",
					     "alltoallv",
					     "alltoallw",
					     "allreduce",
					     "reduce",
					     "reduce_scatter",
					     "scan",
					     "exscan",
					     "reduce_scatter_block" };
	_Static_assert(OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK == COUNT_OF(names) - 1, "in the library's order");
	const char *name = event_object(model, &model->threads.items[call->thread].events.items[call->event])->name;
	name = name && strncmp(name, "MPI_", strlen("MPI_")) == 0 ? name + strlen("MPI_") : "";
	name += *name == 'I';
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcasecmp(name, names[i]) == 0)
			return (OTF2_CollectiveOp)i;
	return strcasestr(name, "neighbor") ? OTF2_COLLECTIVE_OP_ALLTOALLV
	       : strstr(name, "free")       ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE
					    : OTF2_COLLECTIVE_OP_CREATE_HANDLE;
}

static void write_collective(struct otf2_messages *writer, OTF2_EvtWriter *events, const struct otf2_mark *mark,
			     OTF2_TimeStamp time)
{
	const struct messages *messages = &writer->model->messages;
	const struct attendance *party = &messages->parties.items[mark->index];
	const struct collective *collective = &messages->collectives.items[party->collective];
	uint32_t rank = rank_of(messages, mark->call);
	uint32_t team = team_of(writer, rank, collective->communicator);
	place_of(writer, team, rank);
	bool is_rooted = collective->pattern == PATTERN_FROM_ROOT || collective->pattern == PATTERN_TO_ROOT;
	uint32_t root = is_rooted && collective->root ? place_of(writer, team, rank_of(messages, collective->root))
						      : OTF2_COLLECTIVE_ROOT_NONE;
	OTF2_CollectiveOp operation = operation_of(writer->model, &messages->calls.items[party->begin]);
	uint64_t request = 3 * (uint64_t)mark->index + 2;
	if (mark->kind == MARK_GATHER)
		OTF2_EvtWriter_MpiCollectiveBegin(events, NULL, time);
	else if (mark->kind == MARK_JOIN)
		OTF2_EvtWriter_NonBlockingCollectiveRequest(events, NULL, time, request);
	else if (party->begin == party->end)
		OTF2_EvtWriter_MpiCollectiveEnd(events, NULL, time, operation, team, root, party->bytes, party->bytes);
	else
		OTF2_EvtWriter_NonBlockingCollectiveComplete(events, NULL, time, operation, team, root, party->bytes,
							     party->bytes, request);
}

static void write_message(struct otf2_messages *writer, OTF2_EvtWriter *events, const struct otf2_mark *mark,
			  OTF2_TimeStamp time)
{
	const struct message *message = &writer->model->messages.sent.items[mark->index];
	uint32_t team = team_of(writer, message->from, message->communicator);
	uint32_t from = place_of(writer, team, message->from);
	uint32_t to = place_of(writer, team, message->to);
	uint32_t tag = (uint32_t)message->tag;
	uint64_t sending = 3 * (uint64_t)mark->index, receiving = sending + 1;
	if (mark->kind == MARK_POST)
		OTF2_EvtWriter_MpiIrecvRequest(events, NULL, time, receiving);
	else if (mark->kind == MARK_SENT)
		OTF2_EvtWriter_MpiIsendComplete(events, NULL, time, sending);
	else if (mark->kind == MARK_SEND && message->send == message->send_end)
		OTF2_EvtWriter_MpiSend(events, NULL, time, to, team, tag, message->bytes);
	else if (mark->kind == MARK_SEND)
		OTF2_EvtWriter_MpiIsend(events, NULL, time, to, team, tag, message->bytes, sending);
	else if (message->post == message->receive)
		OTF2_EvtWriter_MpiRecv(events, NULL, time, from, team, tag, message->bytes);
	else
		OTF2_EvtWriter_MpiIrecv(events, NULL, time, from, team, tag, message->bytes, receiving);
}

void otf2_messages_write(struct otf2_messages *writer, OTF2_EvtWriter *events, uint32_t thread, int64_t time_ns,
			 bool is_leaving, bool is_fresh)
{
	for (uint32_t written = 0; writer->next < writer->marks.count; writer->next++) {
		const struct otf2_mark *mark = &writer->marks.items[writer->next];
		const struct message_call *call = &writer->model->messages.calls.items[mark->call];
		int64_t due_ns = mark->kind <= MARK_GATHER ? call->from_ns : call->to_ns;
		bool ends_here = is_leaving && call->to_ns == time_ns &&
				 (call->from_ns < time_ns || (is_fresh && (!written || written == mark->call)));
		if (mark->thread != thread || (due_ns >= time_ns && !ends_here))
			return;
		if (mark->kind == MARK_JOIN || mark->kind == MARK_GATHER || mark->kind == MARK_LEAVE)
			write_collective(writer, events, mark, (OTF2_TimeStamp)due_ns);
		else
			write_message(writer, events, mark, (OTF2_TimeStamp)due_ns);
		written = due_ns == time_ns ? mark->call : 0;
	}
}
