// Pairs sends with receives, and gathers the parties of each collective. MPI lets no message overtake another of the
// same sender, receiver, communicator and tag, so each such channel is matched by order alone, whatever the clocks say.
#include "base/memory.h"
#include "load/draft.h"

struct channel {
	uint32_t next, last; // Its messages that are not received yet, linked through `followers`.
	int64_t surplus;     // Of receives over sends.
	bool is_doubtful;
};

struct receipt {
	int64_t order; // Of its beginning, among all operations.
	const struct operation *end;
	uint32_t post, channel;
};

struct matcher {
	struct draft *draft;
	struct messages *messages;
	bool has_true_times, is_lossy;
	struct map channel_numbers, routes, communicators, instances, collective_counts;
	struct map pending; // (rank, request) to one more than the index of the operation that began it.
	uint32_t *begun;    // By operation: its message or its party.
	VEC(struct channel) channels;
	VEC(struct receipt) receipts;
	u32_vec followers;
};

static const struct rank *rank_of(const struct matcher *matcher, const struct operation *operation)
{
	return &matcher->messages->ranks.items[matcher->messages->calls.items[operation->call].rank];
}

static uint32_t peer_of(const struct matcher *matcher, const struct operation *operation)
{
	return (uint32_t)map_get(&matcher->draft->messages.rank_numbers, rank_of(matcher, operation)->job,
				 operation->peer);
}

static uint32_t channel_of(struct matcher *matcher, uint32_t from, uint32_t to, const struct operation *operation)
{
	uint32_t route = map_number(&matcher->routes, map_pair(from, to), operation->communicator);
	uint32_t number = map_number(&matcher->channel_numbers, route, operation->tag);
	vec_extend(&matcher->channels, number + 1);
	return number;
}

static uint32_t add_send(struct matcher *matcher, const struct operation *send, uint32_t rank)
{
	struct messages *messages = matcher->messages;
	uint32_t number = (uint32_t)messages->sent.count;
	vec_push(&messages->sent, (struct message){ .send = send->call,
						    .send_end = send->request ? 0 : send->call,
						    .from = rank,
						    .to = peer_of(matcher, send),
						    .to_number = send->peer,
						    .communicator = send->communicator,
						    .tag = send->tag,
						    .bytes = send->bytes,
						    .is_synchronous = send->is_synchronous,
						    .is_buffered = send->is_buffered });
	vec_extend(&matcher->followers, number + 1);
	uint32_t channel_number = channel_of(matcher, rank, peer_of(matcher, send), send);
	struct channel *channel = &matcher->channels.items[channel_number];
	*(channel->next ? &matcher->followers.items[channel->last] : &channel->next) = number;
	channel->last = number;
	channel->surplus--;
	return number;
}

static void add_receipt(struct matcher *matcher, const struct operation *end, const struct operation *post,
			uint32_t rank)
{
	uint32_t channel = channel_of(matcher, peer_of(matcher, end), rank, end);
	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): channel_of() has made it.
	matcher->channels.items[channel].surplus += !end->is_probe;
	vec_push(&matcher->receipts,
		 (struct receipt){ post - matcher->draft->messages.operations.items, end, post->call, channel });
}

static uint32_t add_party(struct matcher *matcher, const struct operation *operation, uint32_t rank)
{
	struct messages *messages = matcher->messages;
	map_add(&matcher->collective_counts, rank, operation->communicator, 1);
	uint64_t index = operation->index ?: map_get(&matcher->collective_counts, rank, operation->communicator);
	uint32_t group = map_number(&matcher->communicators, rank_of(matcher, operation)->job, operation->communicator);
	uint32_t number = map_number(&matcher->instances, group, index);
	if (number == messages->collectives.count)
		vec_push(&messages->collectives,
			 (struct collective){ .communicator = operation->communicator, .pattern = operation->pattern });
	struct collective *collective = &messages->collectives.items[number];
	collective->party_count++;
	collective->is_doubtful |= matcher->is_lossy && !operation->index;
	if (operation->pattern != collective->pattern)
		collective->pattern = PATTERN_LOOSE;
	if (peer_of(matcher, operation) == rank)
		collective->root = operation->call;
	vec_push(&messages->parties, (struct attendance){ number, operation->call,
							  operation->request ? 0 : operation->call, operation->bytes });
	return (uint32_t)messages->parties.count - 1;
}

// The operation that began the request which this one ends; itself if there is none.
static const struct operation *take_pending(struct matcher *matcher, const struct operation *end, uint32_t rank)
{
	uint64_t found = end->request ? map_get(&matcher->pending, rank, end->request) : 0;
	if (found)
		map_set(&matcher->pending, rank, end->request, 0);
	return found ? &matcher->draft->messages.operations.items[found - 1] : end;
}

static void follow(struct matcher *matcher, const struct operation *operation, uint32_t rank)
{
	const struct operation *operations = matcher->draft->messages.operations.items;
	size_t index = (size_t)(operation - operations);
	if (operation->kind == RECORD_MESSAGE_RECEIVE) {
		add_receipt(matcher, operation, take_pending(matcher, operation, rank), rank);
	} else if (operation->kind == RECORD_MESSAGE_DONE) {
		const struct operation *begin = take_pending(matcher, operation, rank);
		if (begin->kind == RECORD_MESSAGE_SEND)
			matcher->messages->sent.items[matcher->begun[begin - operations]].send_end = operation->call;
		else if (begin->kind == RECORD_COLLECTIVE)
			matcher->messages->parties.items[matcher->begun[begin - operations]].end = operation->call;
	} else {
		matcher->begun[index] = operation->kind == RECORD_MESSAGE_SEND ? add_send(matcher, operation, rank)
					: operation->kind == RECORD_COLLECTIVE ? add_party(matcher, operation, rank)
									       : 0;
		if (operation->request)
			map_set(&matcher->pending, rank, operation->request, index + 1);
	}
}

static void receive(struct matcher *matcher, const struct receipt *receipt)
{
	struct channel *channel = &matcher->channels.items[receipt->channel];
	struct message_call *calls = matcher->messages->calls.items;
	struct message *message = &matcher->messages->sent.items[channel->next];
	const struct operation *end = receipt->end;
	// Messages that were under way when the recording began have no send.
	bool is_early = matcher->draft->messages.has_window && channel->surplus > 0;
	if (!channel->next || is_early ||
	    (matcher->has_true_times && calls[message->send].from_ns > calls[end->call].to_ns)) {
		channel->surplus -= !end->is_probe;
		calls[end->call].state = WAIT_UNRECORDED;
		return;
	}
	message->is_any |= end->is_any;
	message->is_doubtful = channel->is_doubtful;
	if (end->is_probe) {
		message->probe = message->probe ?: end->call;
		return;
	}
	message->post = receipt->post;
	message->receive = end->call;
	channel->next = matcher->followers.items[channel->next];
}

static int compare_parties(const void *left, const void *right, void *messages)
{
	const struct attendance *a = left;
	const struct attendance *b = right;
	const struct message_call *calls = ((const struct messages *)messages)->calls.items;
	return COMPARE(map_pair(a->collective, calls[a->begin].rank), map_pair(b->collective, calls[b->begin].rank));
}

static void gather_parties(struct messages *messages)
{
	if (!messages->parties.count)
		return;
	qsort_r(messages->parties.items, messages->parties.count, sizeof(struct attendance), compare_parties, messages);
	struct map sizes = { 0 };
	vec_each(membership, &messages->memberships)
		map_set(&sizes, messages->ranks.items[membership->rank].job, membership->communicator,
			membership->size);
	uint32_t first = 0;
	for (struct collective *each = messages->collectives.items + 1; each <= vec_last(&messages->collectives);
	     each++) {
		const struct rank *rank =
			&messages->ranks.items[messages->calls.items[messages->parties.items[first].begin].rank];
		each->first_party = first;
		each->lacks_ranks = each->party_count <
				    (each->communicator ? map_get(&sizes, rank->job, each->communicator) : rank->size);
		first += each->party_count;
	}
	map_deinit(&sizes);
}

void match_messages(struct draft *draft, bool has_true_times)
{
	struct messages *messages = &draft->model->messages;
	messages->sent.count = messages->collectives.count = 1;
	messages->parties.count = 0;
	vec_each(call, &messages->calls)
		call->state = WAIT_NONE;
	struct matcher matcher = { .draft = draft,
				   .messages = messages,
				   .has_true_times = has_true_times,
				   .is_lossy = draft->messages.has_window || draft->model->lost_records,
				   .begun = must_calloc(draft->messages.operations.count, sizeof *matcher.begun) };
	sort_by_time(&draft->messages.operations);
	vec_each(operation, &draft->messages.operations)
		if (messages->calls.items[operation->call].rank)
			follow(&matcher, operation, messages->calls.items[operation->call].rank);
	vec_each(channel, &matcher.channels)
		draft->messages.has_doubts |= channel->is_doubtful = matcher.is_lossy || channel->surplus > 0;
	sort_by_time(&matcher.receipts);
	vec_each(receipt, &matcher.receipts)
		receive(&matcher, receipt);
	gather_parties(messages);

	struct map *maps[] = { &matcher.channel_numbers,   &matcher.routes, &matcher.communicators, &matcher.instances,
			       &matcher.collective_counts, &matcher.pending };
	for (size_t i = 0; i < COUNT_OF(maps); i++)
		map_deinit(maps[i]);
	free(matcher.begun);
	vec_deinit(&matcher.channels);
	vec_deinit(&matcher.receipts);
	vec_deinit(&matcher.followers);
}
