// Follows each thread through its polls, reads and accepts, to bound when each thing from outside arrived. A call that
// blocked shows the very moment; one that did not shows only that it was there by then.
#include "base/duration.h"
#include "base/memory.h"
#include "replay/service/steps.h"

// A request that is there this soon after its connection was accepted came with it.
#define PROMPT_NS MILLISECOND_NS

struct inputs {
	struct planner *planner;
	struct service *service;
	struct map first_requests; // By the place of a read.
	struct map replies;        // The socket and the time at which each ends.
	struct map parts;
	// By object: whether it had a request, a socket's first one, and when the socket was accepted.
	bool *is_served;
	uint32_t *openers;
	int64_t *accepted_ns;
	uint32_t *accept_arrivals;
};

struct walk {
	struct inputs *inputs;
	const struct thread *thread;
	uint32_t number;
	size_t first_block, end_block; // Those of the present call.
	u32_vec idle_blocks;           // In polls since the thread last did anything for anyone.
	struct map empty_ns;           // By object: when it was last known to hold nothing.
	int64_t idle_until_ns;         // When a poll that had to wait last returned.
	// The latest poll that found something, and what was taken since.
	const struct event *poll;
	bool poll_blocked;
	uint32_t taken_count;
	uint32_t most_ready;
	// The poll before that one, if all that it reported was taken and it had room to report more.
	const struct event *whole_poll;
	struct map taken_after; // By object: the poll after which it was last read.
};

static struct place place_of(const struct walk *walk, const struct event *event)
{
	return (struct place){ walk->number, (uint32_t)(event - walk->thread->events.items) };
}

static uint32_t part_of(struct inputs *inputs, const struct event *call)
{
	struct plan *plan = inputs->planner->plan;
	if (!map_get(&inputs->parts, call->stack, call->call)) {
		map_set(&inputs->parts, call->stack, call->call, plan->parts.count);
		vec_push(&plan->parts,
			 (struct part){
				 .stack = call->stack, .object = call->object, .call = call->call, .is_wait = true });
	}
	return (uint32_t)map_get(&inputs->parts, call->stack, call->call);
}

static bool was_reported(const struct walk *walk, const struct event *event)
{
	return walk->taken_count < walk->poll->value &&
	       map_get(&walk->taken_after, event->object, 0) != place_of(walk, walk->poll).event;
}

static struct arrival bound(struct walk *walk, const struct event *event)
{
	bool has_blocked = walk->first_block < walk->end_block;
	bool is_reported = !has_blocked && walk->poll && was_reported(walk, event);
	const struct event *gate = is_reported && !walk->taken_count ? walk->poll : event;
	struct arrival arrival = { .latest_ns = is_reported ? walk->poll->time_ns : event->time_ns,
				   .gate = place_of(walk, gate),
				   .source = event->object,
				   .client = event->object,
				   .part = part_of(walk->inputs, gate),
				   .basis = has_blocked || (is_reported && walk->poll_blocked) ? BASIS_SEEN
											       : BASIS_ASSUMED };
	if (is_reported && walk->whole_poll &&
	    map_get(&walk->taken_after, event->object, 0) < place_of(walk, walk->whole_poll).event)
		map_set(&walk->empty_ns, event->object, 0, (uint64_t)walk->whole_poll[-1].time_ns);
	int64_t empty_ns = MAX((int64_t)map_get(&walk->empty_ns, event->object, 0), walk->idle_until_ns);
	arrival.earliest_ns = arrival.basis == BASIS_SEEN
				      ? arrival.latest_ns
				      : CLAMP(empty_ns, walk->inputs->planner->model->from_ns, arrival.latest_ns);
	return arrival;
}

// The waits that led up to an arrival are the arrival's to decide.
static void drop_idle_blocks(struct walk *walk)
{
	struct thread_notes *notes = &walk->inputs->planner->notes[walk->number];
	if (!notes->is_idle)
		notes->is_idle = must_calloc(walk->thread->blocks.count, sizeof *notes->is_idle);
	vec_each(block, &walk->idle_blocks)
		notes->is_idle[*block] = true;
	for (size_t i = walk->first_block; i < walk->end_block; i++)
		notes->is_idle[i] = true;
}

static uint32_t add_arrival(struct walk *walk, struct arrival arrival)
{
	struct service *service = walk->inputs->service;
	for (int rules = 0; rules < RULES_COUNT; rules++)
		arrival.at_ns[rules] = arrival.latest_ns;
	vec_push(&service->arrivals, arrival);
	if (arrival.request)
		service->requests.items[arrival.request - 1].arrival = (uint32_t)service->arrivals.count - 1;
	drop_idle_blocks(walk);
	return (uint32_t)service->arrivals.count - 1;
}

static bool is_same_place(struct place a, struct place b)
{
	return a.thread == b.thread && a.event == b.event;
}

// Of several requests in one read, a faster server would have read each when it came, so each is needed only once the
// one before it has been answered.
static void read_requests(struct walk *walk, const struct event *read, uint32_t first)
{
	struct inputs *inputs = walk->inputs;
	struct exchange *requests = inputs->service->requests.items;
	struct arrival arrival = bound(walk, read);
	for (uint32_t i = first;
	     i < inputs->service->requests.count && is_same_place(requests[i].taken, requests[first].taken); i++) {
		int64_t accepted_ns = inputs->accepted_ns[read->object];
		if (inputs->openers[read->object] == i + 1 && accepted_ns &&
		    arrival.earliest_ns <= accepted_ns + PROMPT_NS)
			continue;
		if (i > first && requests[i - 1].ended.thread == walk->number &&
		    !is_same_place(requests[i - 1].ended, requests[i].ended)) {
			arrival.gate = requests[i - 1].ended;
			arrival.follows_gate = true;
		}
		arrival.request = i + 1;
		add_arrival(walk, arrival);
	}
}

static void note_poll(struct walk *walk, const struct event *poll)
{
	for (size_t i = walk->first_block; i < walk->end_block; i++)
		vec_push(&walk->idle_blocks, (uint32_t)i);
	walk->most_ready = MAX(walk->most_ready, poll->value);
	bool was_whole = walk->poll && walk->taken_count == walk->poll->value && walk->poll->value < walk->most_ready;
	walk->whole_poll = was_whole ? walk->poll : NULL;
	walk->poll = poll->status == STATUS_OK ? poll : NULL;
	walk->poll_blocked = walk->first_block < walk->end_block;
	walk->taken_count = 0;
	if (walk->poll_blocked || poll->status == STATUS_TIMEOUT)
		walk->idle_until_ns = poll->time_ns;
}

static void note_input(struct walk *walk, const struct event *event)
{
	struct inputs *inputs = walk->inputs;
	struct place place = place_of(walk, event);
	uint32_t request = (uint32_t)map_get(&inputs->first_requests, place.thread, place.event);
	if (request)
		read_requests(walk, event, request - 1);
	else if (event->call == CALL_ACCEPT && event->status == STATUS_OK && inputs->is_served[event->object] &&
		 !inputs->planner->model->objects.items[event->value].peer)
		inputs->accept_arrivals[event->value] = add_arrival(walk, bound(walk, event));
	if (event->status == STATUS_AGAIN || walk->first_block < walk->end_block)
		map_set(&walk->empty_ns, event->object, 0, (uint64_t)event->time_ns);
	if (walk->poll && was_reported(walk, event)) {
		walk->taken_count++;
		map_set(&walk->taken_after, event->object, 0, place_of(walk, walk->poll).event);
	}
}

// What a server sends to a client unasked, such as a heartbeat, leaves it idle.
static bool serves_someone(const struct inputs *inputs, const struct event *resume)
{
	if (resume->call == CALL_POLL || !resume->value ||
	    event_object(inputs->planner->model, resume)->kind != OBJECT_SOCKET)
		return false;
	return resume->call != CALL_WRITE || !inputs->openers[resume->object] ||
	       map_get(&inputs->replies, resume->object, (uint64_t)resume[-1].time_ns) ||
	       map_get(&inputs->replies, resume->object, (uint64_t)resume->time_ns);
}

static void walk_thread(struct inputs *inputs, const struct thread *thread)
{
	const struct model *model = inputs->planner->model;
	struct walk walk = { .inputs = inputs, .thread = thread, .number = thread_number(model, thread) };
	vec_each(event, &thread->events) {
		walk.first_block = walk.end_block;
		while (walk.end_block < thread->blocks.count &&
		       thread->blocks.items[walk.end_block].to_ns <= event->time_ns)
			walk.end_block++;
		if (event->kind != EVENT_RESUME)
			continue;
		if (event->call == CALL_POLL)
			note_poll(&walk, event);
		else if (event->call == CALL_READ || event->call == CALL_ACCEPT)
			note_input(&walk, event);
		if (serves_someone(inputs, event))
			walk.idle_blocks.count = 0;
	}
	vec_deinit(&walk.idle_blocks);
	map_deinit(&walk.empty_ns);
	map_deinit(&walk.taken_after);
}

static void note_accepts(struct inputs *inputs)
{
	threads_each(thread, inputs->planner->model) {
		vec_each(event, &thread->events) {
			if (event->kind != EVENT_RESUME || event->call != CALL_ACCEPT || event->status != STATUS_OK ||
			    !inputs->openers[event->value])
				continue;
			inputs->is_served[event->object] = true;
			inputs->accepted_ns[event->value] = MAX(event->time_ns, 1);
		}
	}
}

static void index_requests(struct inputs *inputs)
{
	for (uint32_t i = (uint32_t)inputs->service->requests.count; i--;) {
		const struct exchange *request = &inputs->service->requests.items[i];
		if (request->sent.thread)
			continue;
		map_set(&inputs->first_requests, request->taken.thread, request->taken.event, i + 1);
		inputs->openers[request->socket] = i + 1;
		map_set(&inputs->replies, request->socket, (uint64_t)request->ended_ns, 1);
	}
}

static void join_accept(struct service *service, uint32_t opener, uint32_t accept)
{
	struct exchange *request = &service->requests.items[opener - 1];
	struct arrival *arrivals = service->arrivals.items;
	if (request->arrival) {
		arrivals[request->arrival].accept = accept;
		arrivals[request->arrival].client = arrivals[accept].client;
	} else {
		request->arrival = accept;
		arrivals[accept].request = opener;
	}
}

void find_arrivals(struct planner *planner)
{
	const struct model *model = planner->model;
	struct service *service = &planner->plan->service;
	size_t count = model->objects.count;
	struct inputs inputs = { .planner = planner,
				 .service = service,
				 .is_served = must_calloc(count, sizeof *inputs.is_served),
				 .openers = must_calloc(count, sizeof *inputs.openers),
				 .accepted_ns = must_calloc(count, sizeof *inputs.accepted_ns),
				 .accept_arrivals = must_calloc(count, sizeof *inputs.accept_arrivals) };
	index_requests(&inputs);
	if (inputs.first_requests.count) {
		vec_extend(&service->arrivals, 1);
		note_accepts(&inputs);
		threads_each(thread, model)
			walk_thread(&inputs, thread);
	}
	for (size_t socket = 1; socket < count; socket++) {
		uint32_t opener = inputs.openers[socket];
		if (opener && inputs.accept_arrivals[socket])
			join_accept(service, opener, inputs.accept_arrivals[socket]);
	}
	map_deinit(&inputs.replies);
	map_deinit(&inputs.first_requests);
	map_deinit(&inputs.parts);
	free(inputs.is_served);
	free(inputs.openers);
	free(inputs.accepted_ns);
	free(inputs.accept_arrivals);
}
