// Finds requests on sockets without knowing the protocol: some reads, and then the writes that answer them.
#include "base/duration.h"
#include "base/memory.h"
#include "replay/service/steps.h"

// The reads or the writes of one connection.
struct side {
	VEC(struct use) calls; // Their resumes.
	i64_vec ends;          // The offset after each.
	int64_t least_bytes;
	bool is_in_units;    // Every call moves a multiple of `least_bytes`.
	size_t least_in_row; // The fewest calls between two of the other side's.
};

// One way to cut a side into messages: all of one size, or each of so many calls.
struct cut {
	const struct side *side;
	bool by_bytes;
};

struct connection {
	struct planner *planner;
	uint32_t socket, listener;
	struct side reads, writes;
	const use_vec *wakings; // See list_wakings().
	const use_vec *sends;   // The writes of a recorded client.
	size_t next_send;
	int64_t sent_bytes;
};

static bool is_transfer(const struct model *model, const struct event *event)
{
	return event->kind == EVENT_RESUME && (event->call == CALL_READ || event->call == CALL_WRITE) && event->value &&
	       event->status == STATUS_OK && event_object(model, event)->kind == OBJECT_SOCKET;
}

static void add_call(struct side *side, struct use use, int64_t size_bytes)
{
	vec_push(&side->calls, use);
	vec_push(&side->ends, size_bytes + (side->ends.count ? *vec_last(&side->ends) : 0));
	side->least_bytes = side->least_bytes ? MIN(side->least_bytes, size_bytes) : size_bytes;
}

static void check_units(struct side *side)
{
	side->is_in_units = true;
	vec_each(end, &side->ends)
		side->is_in_units &= *end % side->least_bytes == 0;
	side->least_in_row = MAX(side->least_in_row, 1);
}

// For each thread, the polls and reads that gave it something to do. Each `place` is the resume.
static use_vec *list_wakings(const struct model *model)
{
	use_vec *wakings = must_calloc(model->threads.count, sizeof *wakings);
	threads_each(thread, model) {
		uint32_t number = thread_number(model, thread);
		vec_each(event, &thread->events)
			if (event->kind == EVENT_RESUME &&
			    (event->call == CALL_POLL || (event->call == CALL_READ && event->value)))
				vec_push(&wakings[number],
					 (struct use){ event->time_ns,
						       { number, (uint32_t)(event - thread->events.items) } });
	}
	return wakings;
}

// Whether the thread last woke, since `from_ns`, only because its poll ran out of time.
static bool follows_timer(const struct connection *connection, const struct use *write, int64_t from_ns)
{
	const use_vec *wakings = &connection->wakings[write->place.thread];
	size_t count = count_until(wakings, write->time_ns);
	while (count && wakings->items[count - 1].place.event > write->place.event)
		count--;
	if (!count || wakings->items[count - 1].time_ns <= from_ns)
		return false;
	const struct event *event = event_at(connection->planner, wakings->items[count - 1].place);
	return event->call == CALL_POLL && event->status == STATUS_TIMEOUT &&
	       event->time_ns - event[-1].time_ns >= MILLISECOND_NS;
}

// A write counts from its beginning, since the client may answer it before it returns. A greeting answers nothing, and
// nor does a heartbeat: what a timer sends after a reply.
static void sort_calls(struct connection *connection, const use_vec *uses)
{
	bool is_unasked = true;
	vec_each(use, uses) {
		const struct event *resume = event_at(connection->planner, use->place);
		if (resume->call == CALL_READ) {
			is_unasked = false;
			add_call(&connection->reads, *use, resume->value);
			continue;
		}
		if (!is_unasked && event_at(connection->planner, use[-1].place)->call == CALL_WRITE &&
		    follows_timer(connection, use, use[-1].time_ns)) {
			is_unasked = true;
			connection->planner->plan->service.heartbeats++;
		}
		if (!is_unasked && connection->reads.calls.items[0].time_ns <= resume[-1].time_ns)
			add_call(&connection->writes, (struct use){ resume[-1].time_ns, use->place }, resume->value);
	}
}

// Where the turn that starts with these calls ends: its reads, and then the writes up to the next read.
static void end_turn(const struct connection *connection, size_t *read, size_t *write)
{
	const struct side *reads = &connection->reads;
	const struct side *writes = &connection->writes;
	for (++*read;
	     *read < reads->calls.count && reads->calls.items[*read].time_ns <= writes->calls.items[*write].time_ns;)
		++*read;
	for (++*write;
	     *write < writes->calls.count &&
	     (*read == reads->calls.count || writes->calls.items[*write].time_ns < reads->calls.items[*read].time_ns);)
		++*write;
}

static void count_turns(struct connection *connection)
{
	struct side *reads = &connection->reads;
	struct side *writes = &connection->writes;
	reads->least_in_row = writes->least_in_row = SIZE_MAX;
	for (size_t read = 0, write = 0; read < reads->calls.count && write < writes->calls.count;) {
		size_t first_read = read;
		size_t first_write = write;
		end_turn(connection, &read, &write);
		reads->least_in_row = MIN(reads->least_in_row, read - first_read);
		writes->least_in_row = MIN(writes->least_in_row, write - first_write);
	}
	check_units(reads);
	check_units(writes);
}

static size_t message_count(struct cut cut)
{
	return cut.by_bytes ? (size_t)(*vec_last(&cut.side->ends) / cut.side->least_bytes)
			    : cut.side->calls.count / cut.side->least_in_row;
}

static size_t first_call(struct cut cut, size_t message)
{
	return cut.by_bytes ? count_until(&cut.side->ends, (int64_t)message * cut.side->least_bytes)
			    : message * cut.side->least_in_row;
}

static size_t last_call(struct cut cut, size_t message)
{
	return cut.by_bytes ? first_call(cut, message) : first_call(cut, message + 1) - 1;
}

// Whether there are as many replies as requests, but for a few at the end, and none comes before its request.
static bool cuts_agree(struct cut in, struct cut out)
{
	// Messages that are far smaller than the calls are an accident of their sizes, as with a header of one byte.
	enum {
		MAX_BATCH = 8
	};
	if ((in.by_bytes && !in.side->is_in_units) || (out.by_bytes && !out.side->is_in_units))
		return false;
	size_t asked = message_count(in);
	size_t answered = message_count(out);
	if (answered < MIN_REQUESTS || answered > asked || asked - answered > 1 + asked / 50 ||
	    asked > MAX_BATCH * MAX(in.side->calls.count, out.side->calls.count))
		return false;
	for (size_t i = 0; i < answered; i++)
		if (in.side->calls.items[last_call(in, i)].time_ns > out.side->calls.items[first_call(out, i)].time_ns)
			return false;
	return true;
}

// The beginning of the recorded client's write that held the byte at this offset. Offsets never decrease.
static struct place sender_of(struct connection *connection, int64_t offset_bytes)
{
	for (; connection->next_send < connection->sends->count; connection->next_send++) {
		struct place place = connection->sends->items[connection->next_send].place;
		const struct event *resume = event_at(connection->planner, place);
		int64_t size_bytes = resume->call == CALL_WRITE ? resume->value : 0;
		if (connection->sent_bytes + size_bytes > offset_bytes)
			return (struct place){ place.thread, place.event - 1 };
		connection->sent_bytes += size_bytes;
	}
	return (struct place){ 0 };
}

static void add_request(struct connection *connection, size_t read, size_t write, int64_t offset_bytes)
{
	struct planner *planner = connection->planner;
	struct use taken = connection->reads.calls.items[read];
	struct use ended = connection->writes.calls.items[write];
	// A reply is on its way once its last write begins, unless that had to wait for room.
	const struct thread *thread = &planner->model->threads.items[ended.place.thread];
	ended.place.event -= count_until(&thread->blocks, ended.time_ns - 1) ==
			     count_until(&thread->blocks, event_at(planner, ended.place)->time_ns - 1);
	struct exchange request = { .taken_ns = taken.time_ns,
				    .begun_ns = taken.time_ns,
				    .ended_ns = event_at(planner, ended.place)->time_ns,
				    .taken = taken.place,
				    .ended = ended.place,
				    .socket = connection->socket,
				    .object = connection->listener };
	if (planner->model->objects.items[connection->socket].peer) {
		request.sent = sender_of(connection, offset_bytes);
		if (!request.sent.thread || event_at(planner, request.sent)->time_ns > taken.time_ns)
			request.sent = taken.place;
		request.begun_ns = event_at(planner, request.sent)->time_ns;
	}
	vec_push(&planner->plan->service.requests, request);
}

// Where the counts agree, replies are taken to come in the order of their requests, which follows clients that do not
// wait. Otherwise each turn is one request.
static void match(struct connection *connection)
{
	const struct side *reads = &connection->reads;
	count_turns(connection);
	// Reads that never come singly are pieces of one message, such as its length and its body, whatever their
	// sizes.
	for (int choice = reads->least_in_row > 1 ? 2 : 0; choice < 3; choice++) {
		struct cut in = { reads, choice < 2 };
		struct cut out = { &connection->writes, choice < 1 };
		if (!cuts_agree(in, out))
			continue;
		for (size_t i = 0; i < message_count(out); i++) {
			size_t read = first_call(in, i);
			add_request(connection, read, last_call(out, i),
				    in.by_bytes ? (int64_t)i * reads->least_bytes
				    : read      ? reads->ends.items[read - 1]
						: 0);
		}
		return;
	}
	for (size_t read = 0, write = 0; read < reads->calls.count && write < connection->writes.calls.count;) {
		size_t first = read;
		end_turn(connection, &read, &write);
		add_request(connection, first, write - 1, first ? reads->ends.items[first - 1] : 0);
	}
}

// A socket whose making was not recorded is the server's end if it was read before it was written.
static bool is_served(const struct planner *planner, const struct object *socket, const use_vec *uses)
{
	if (!uses->count || socket->has_connected)
		return false;
	return socket->listener || (!socket->peer && event_at(planner, uses->items[0].place)->call == CALL_READ);
}

void find_socket_requests(struct planner *planner)
{
	const struct model *model = planner->model;
	const struct object *objects = model->objects.items;
	bool has_sockets = false;
	vec_each(object, &model->objects)
		has_sockets |= object->kind == OBJECT_SOCKET;
	if (!has_sockets)
		return;
	use_vec *uses = uses_create(model, is_transfer);
	use_vec *wakings = list_wakings(model);
	for (uint32_t socket = 1; socket < model->objects.count; socket++) {
		if (!is_served(planner, &objects[socket], &uses[socket]))
			continue;
		struct connection connection = { planner, socket, objects[objects[socket].listener].family,
						 .sends = &uses[objects[socket].peer], .wakings = wakings };
		sort_calls(&connection, &uses[socket]);
		if (connection.writes.calls.count)
			match(&connection);
		vec_deinit(&connection.reads.calls);
		vec_deinit(&connection.reads.ends);
		vec_deinit(&connection.writes.calls);
		vec_deinit(&connection.writes.ends);
	}
	if (planner->plan->service.requests.count < MIN_REQUESTS)
		planner->plan->service.requests.count = 0;
	for (size_t thread = 0; thread < model->threads.count; thread++)
		vec_deinit(&wakings[thread]);
	free(wakings);
	uses_destroy(model, uses);
}
