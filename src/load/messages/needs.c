// Finds what each call needed of the other ranks, and until when it waited for that.
#include "base/duration.h"
#include "base/memory.h"
#include "load/overlay.h"

#include <math.h>

enum {
	SMALL_BYTES = 1024,
	// A library sends what is small at once, and what is large only when it has been asked for. Between these two
	// sizes, the trace alone can tell which.
	LEAST_LIMIT_BYTES = 4000,
	USUAL_LIMIT_BYTES = 8256,
};

struct finder {
	const struct draft *draft;
	struct messages *messages;
	struct message_call *calls;
	uint64_t eager_bytes, held_bytes; // The most that were sent unasked, and the fewest seen to wait.
	double ns_per_byte;
	double *call_bytes;
	VEC(struct moment) * moments; // By rank: its calls.
};

struct moment {
	int64_t time_ns;
	uint32_t call;
};

static bool is_kept(const struct finder *finder, uint32_t call)
{
	return finder->calls[call].event != 0;
}

static bool has_ended(const struct finder *finder, uint32_t call)
{
	return is_kept(finder, call) && !finder->calls[call].is_unfinished;
}

static bool are_remote(const struct finder *finder, uint32_t a, uint32_t b)
{
	const struct rank *ranks = finder->messages->ranks.items;
	return ranks[finder->calls[a].rank].host != ranks[finder->calls[b].rank].host;
}

static const struct attendance *parties_of(const struct finder *finder, const struct collective *collective)
{
	return &finder->messages->parties.items[collective->first_party];
}

// The last two to come to a collective, and the first to leave.
struct arrivals {
	uint32_t last, before_last;
	int64_t left_ns;
	uint8_t hops;
	bool is_remote;
};

static struct arrivals arrivals_at(const struct finder *finder, const struct collective *collective)
{
	struct arrivals arrivals = { .left_ns = MAX_TIME_NS };
	const struct message_call *calls = finder->calls;
	const struct attendance *parties = parties_of(finder, collective);
	for (const struct attendance *party = parties; party < parties + collective->party_count; party++) {
		arrivals.is_remote |= are_remote(finder, party->begin, parties->begin);
		if (has_ended(finder, party->end))
			arrivals.left_ns = MIN(arrivals.left_ns, calls[party->end].to_ns);
		if (!is_kept(finder, party->begin))
			continue;
		if (calls[party->begin].from_ns >= calls[arrivals.last].from_ns) {
			arrivals.before_last = arrivals.last;
			arrivals.last = party->begin;
		} else if (calls[party->begin].from_ns >= calls[arrivals.before_last].from_ns) {
			arrivals.before_last = party->begin;
		}
	}
	// Libraries pass a small collective along a tree.
	if (!call_is_set_up(&calls[parties->begin]))
		arrivals.hops = (uint8_t)ceil(log2(collective->party_count));
	return arrivals;
}

static int64_t low_quantile(i64_vec *values)
{
	vec_sort(values, compare_times);
	int64_t value = values->count ? values->items[values->count / 4] : 0;
	vec_deinit(values);
	return MIN(value, SECOND_NS / 64);
}

// From small messages for which the receiver was waiting or, without any, from small collectives.
static void measure_latency(struct finder *finder, bool is_remote)
{
	const struct message_call *calls = finder->calls;
	i64_vec trips = { 0 };
	vec_each(message, &finder->messages->sent) {
		uint32_t arrival = message_arrival(message);
		if (has_ended(finder, arrival) && is_kept(finder, message->send) && message->bytes <= SMALL_BYTES &&
		    calls[arrival].from_ns <= calls[message->send].from_ns &&
		    are_remote(finder, arrival, message->send) == is_remote)
			vec_push(&trips, calls[arrival].to_ns - calls[message->send].from_ns);
	}
	bool has_messages = trips.count > 0;
	vec_each(collective, &finder->messages->collectives) {
		if (has_messages || !collective->party_count || collective->pattern != PATTERN_ALL ||
		    parties_of(finder, collective)->bytes > SMALL_BYTES)
			continue;
		struct arrivals arrivals = arrivals_at(finder, collective);
		if (arrivals.hops && arrivals.is_remote == is_remote && arrivals.left_ns < MAX_TIME_NS)
			vec_push(&trips, (arrivals.left_ns - calls[arrivals.last].from_ns) / arrivals.hops);
	}
	int64_t latency_ns = low_quantile(&trips);
	finder->messages->latency_ns[is_remote] = MAX(latency_ns, 0);
}

static void measure_protocol(struct finder *finder)
{
	const struct message_call *calls = finder->calls;
	finder->held_bytes = USUAL_LIMIT_BYTES;
	finder->ns_per_byte = 1;
	vec_each(message, &finder->messages->sent) {
		finder->call_bytes[message->send_end] += (double)message->bytes;
		finder->call_bytes[message->receive] += (double)message->bytes;
		if (!has_ended(finder, message->send_end) || !has_ended(finder, message->receive) ||
		    message->is_buffered || message->is_synchronous)
			continue;
		const struct message_call *sending = &calls[message->send_end];
		int64_t posted_ns = calls[message->post].from_ns;
		if (sending->to_ns < posted_ns)
			finder->eager_bytes = MAX(finder->eager_bytes, message->bytes);
		else if (message->send == message->send_end && sending->from_ns + STALL_NS < posted_ns &&
			 message->bytes > SMALL_BYTES / 8)
			finder->held_bytes = MIN(finder->held_bytes, message->bytes);
		int64_t copy_ns = calls[message->receive].to_ns - MAX(calls[message->send].from_ns, posted_ns);
		if (message->bytes > 64 * SMALL_BYTES)
			finder->ns_per_byte = fmin(finder->ns_per_byte, 3 * (double)copy_ns / (double)message->bytes);
	}
	vec_each(party, &finder->messages->parties)
		finder->call_bytes[party->end] += (double)party->bytes;
}

static bool is_held(const struct finder *finder, uint64_t bytes)
{
	return bytes > finder->eager_bytes && bytes >= finder->held_bytes;
}

// `awaited` is the source or, for a whole collective, the last of the others to come. A need that the recording
// contradicts is none.
static void add_need(struct finder *finder, struct need need, uint32_t awaited)
{
	struct message_call *call = &finder->calls[need.call];
	const struct message_call *source = &finder->calls[awaited];
	if (!has_ended(finder, need.call) || !is_kept(finder, awaited) || source->from_ns > call->to_ns)
		return;
	need.is_remote |= are_remote(finder, need.call, awaited);
	if (source->rank != call->rank) {
		need.latency_ns = (int32_t)MIN(need.hops * finder->messages->latency_ns[need.is_remote],
					       call->to_ns - source->from_ns);
	}
	vec_push(&finder->messages->needs, need);
	int64_t ready_ns = source->from_ns + need.latency_ns;
	if (!need.is_guess && source->thread != call->thread && ready_ns > call->ready_ns) {
		call->ready_ns = ready_ns;
		call->cause = awaited;
		call->state = call->state == WAIT_UNRECORDED ? WAIT_UNRECORDED : need.state;
	}
}

// The rank's last call to begin by then, or 0.
static uint32_t call_at(const struct finder *finder, uint32_t rank, int64_t time_ns)
{
	size_t count = count_until(&finder->moments[rank], time_ns);
	return count ? finder->moments[rank].items[count - 1].call : 0;
}

// A large message takes three trips: the sender offers it, the receiver asks for it, and it goes.
static void add_message_needs(struct finder *finder, const struct message *message, uint32_t number)
{
	const struct message_call *calls = finder->calls;
	bool is_large = !message->is_buffered && is_held(finder, message->bytes);
	struct need receiver = { .call = message_arrival(message),
				 .source = message->send,
				 .message = number,
				 .hops = is_large && !message->probe ? 3 : 1,
				 .state = WAIT_LATE_SENDER };
	add_need(finder, receiver, message->send);
	bool may_be_large =
		!message->is_buffered && message->bytes > finder->eager_bytes && message->bytes >= LEAST_LIMIT_BYTES;
	bool is_certain = is_large || message->is_synchronous;
	if (!message->to && is_certain && message->send_end)
		finder->calls[message->send_end].state = WAIT_UNRECORDED;
	if (!message->receive || (!is_certain && !may_be_large))
		return;
	struct need sender = { .call = message->send_end,
			       .source = message->post,
			       .message = number,
			       .hops = 1,
			       .state = WAIT_LATE_RECEIVER,
			       .is_remote = are_remote(finder, message->send, message->post),
			       .is_guess = !is_certain };
	add_need(finder, sender, message->post);
	if (!is_certain)
		return;
	// A receive that was posted early answers only when its rank next calls MPI.
	uint32_t latest = call_at(finder, message->to, calls[message->send].from_ns);
	size_t next = count_until(&finder->moments[message->to], calls[message->send].from_ns);
	if (calls[message->post].to_ns < calls[message->send].from_ns) {
		bool is_inside = calls[latest].to_ns >= calls[message->send].from_ns;
		sender.source = is_inside || next == finder->moments[message->to].count
					? latest
					: finder->moments[message->to].items[next].call;
		add_need(finder, sender, sender.source);
	}
	sender.source = message->send;
	sender.hops = 2;
	add_need(finder, sender, message->send);
	sender.call = message->receive;
	sender.source = message->post;
	if (is_large)
		add_need(finder, sender, message->post);
}

static void add_collective_needs(struct finder *finder, const struct collective *collective, uint32_t number)
{
	const struct message_call *calls = finder->calls;
	const struct attendance *parties = parties_of(finder, collective);
	struct arrivals arrivals = arrivals_at(finder, collective);
	uint32_t latest_below = 0;
	for (const struct attendance *party = parties; party < parties + collective->party_count; party++) {
		struct need need = { .call = party->end,
				     .collective = number,
				     .hops = arrivals.hops,
				     .state = WAIT_COLLECTIVE,
				     .is_remote = arrivals.is_remote };
		bool is_root = party->begin == collective->root;
		bool is_rooted = collective->pattern == PATTERN_FROM_ROOT || collective->pattern == PATTERN_TO_ROOT;
		bool gets_data = !is_rooted || is_root == (collective->pattern == PATTERN_TO_ROOT);
		if (collective->pattern == PATTERN_PREFIX)
			need.source = latest_below;
		else if (is_rooted && !is_root)
			need.source = collective->root;
		bool needs_all = collective->pattern != PATTERN_PREFIX && (!is_rooted || is_root);
		if (calls[party->begin].from_ns >= calls[latest_below].from_ns)
			latest_below = party->begin;
		if (!gets_data && !is_held(finder, party->bytes))
			continue;
		if (collective->lacks_ranks && party->end && (needs_all || !need.source))
			finder->calls[party->end].state = WAIT_UNRECORDED;
		add_need(finder, need,
			 !needs_all                      ? need.source
			 : party->begin == arrivals.last ? arrivals.before_last
							 : arrivals.last);
	}
}

// Whether the call went on waiting, after all that it is known to need, until just after the other began.
static bool stalled_for(const struct finder *finder, uint32_t number, uint32_t other)
{
	const struct message_call *call = &finder->calls[number];
	int64_t until_ns = finder->calls[other].from_ns;
	double explained_ns = (double)STALL_NS + finder->ns_per_byte * finder->call_bytes[number];
	if (!other || (double)(until_ns - call->ready_ns) < explained_ns ||
	    call->to_ns - until_ns > until_ns - call->ready_ns)
		return false;
	int64_t preempted_ns = time_off_core_ns(finder->draft, call->thread, call->ready_ns, until_ns, false);
	return (double)(until_ns - call->ready_ns - preempted_ns) >= explained_ns;
}

static bool may_have_stalled(const struct finder *finder, uint32_t call)
{
	return has_ended(finder, call) && !call_is_set_up(&finder->calls[call]) &&
	       finder->calls[call].to_ns - finder->calls[call].ready_ns > STALL_NS;
}

static void explain_stall(struct finder *finder, struct need need)
{
	if (stalled_for(finder, need.call, need.source))
		add_need(finder, need, need.source);
}

static void explain_collective_stalls(struct finder *finder, const struct collective *collective, uint32_t number)
{
	const struct attendance *parties = parties_of(finder, collective);
	const struct attendance *end = parties + collective->party_count;
	const struct attendance *first = parties;
	while (first < end && !may_have_stalled(finder, first->end))
		first++;
	if (first == end)
		return;
	size_t entry_count = 2 * (size_t)collective->party_count;
	struct moment *entries = must_calloc(entry_count, sizeof *entries);
	for (size_t i = 0; i < entry_count; i++) {
		uint32_t call = i % 2 ? parties[i / 2].end : parties[i / 2].begin;
		entries[i] = (struct moment){ finder->calls[call].from_ns, call };
	}
	qsort(entries, entry_count, sizeof *entries, compare_times);
	for (const struct attendance *party = first; party < end; party++) {
		size_t count =
			count_items_until(entries, entry_count, sizeof *entries, finder->calls[party->end].to_ns);
		if (count && may_have_stalled(finder, party->end))
			explain_stall(finder, (struct need){ .call = party->end,
							     .source = entries[count - 1].call,
							     .collective = number,
							     .hops = 1,
							     .state = WAIT_COLLECTIVE });
	}
	free(entries);
}

// A library moves messages only while its rank is inside it, has room for only so many, and forwards collectives
// through other ranks. None of that is recorded, but it shows as a call that ends just after a partner's next one
// begins.
static void explain_stalls(struct finder *finder)
{
	struct messages *messages = finder->messages;
	for (uint32_t i = 1; i < messages->sent.count; i++) {
		const struct message *message = &messages->sent.items[i];
		if (may_have_stalled(finder, message->receive))
			explain_stall(finder, (struct need){ .call = message->receive,
							     .source = call_at(finder, message->from,
									       finder->calls[message->receive].to_ns),
							     .message = i,
							     .hops = 1,
							     .state = WAIT_LATE_SENDER });
		if (may_have_stalled(finder, message->send_end))
			explain_stall(finder, (struct need){ .call = message->send_end,
							     .source = call_at(finder, message->to,
									       finder->calls[message->send_end].to_ns),
							     .message = i,
							     .hops = 1,
							     .state = WAIT_LATE_RECEIVER });
	}
	for (uint32_t i = 1; i < messages->collectives.count; i++)
		explain_collective_stalls(finder, &messages->collectives.items[i], i);
}

static int compare_needs(const void *left, const void *right)
{
	const struct need *a = left;
	const struct need *b = right;
	return COMPARE(map_pair(a->call, a->source), map_pair(b->call, b->source));
}

void find_needs(struct draft *draft)
{
	struct messages *messages = &draft->model->messages;
	struct finder finder = { .draft = draft,
				 .messages = messages,
				 .calls = messages->calls.items,
				 .call_bytes = must_calloc(messages->calls.count, sizeof *finder.call_bytes),
				 .moments = must_calloc(messages->ranks.count, sizeof *finder.moments) };
	for (uint32_t i = 1; i < messages->calls.count; i++)
		if (is_kept(&finder, i) && finder.calls[i].rank)
			vec_push(&finder.moments[finder.calls[i].rank], (struct moment){ finder.calls[i].from_ns, i });
	for (size_t rank = 0; rank < messages->ranks.count; rank++)
		sort_by_time(&finder.moments[rank]);
	measure_latency(&finder, false);
	measure_latency(&finder, true);
	measure_protocol(&finder);
	for (uint32_t i = 1; i < messages->sent.count; i++)
		add_message_needs(&finder, &messages->sent.items[i], i);
	for (uint32_t i = 1; i < messages->collectives.count; i++)
		add_collective_needs(&finder, &messages->collectives.items[i], i);
	explain_stalls(&finder);
	vec_sort(&messages->needs, compare_needs);
	vec_each(call, &messages->calls)
		call->state = call->is_unfinished ? WAIT_UNFINISHED : call->state;
	for (size_t rank = 0; rank < messages->ranks.count; rank++)
		vec_deinit(&finder.moments[rank]);
	free(finder.moments);
	free(finder.call_bytes);
}
