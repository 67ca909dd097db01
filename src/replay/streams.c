// Plans pipes, sockets and eventfds. A read depends on the write of the same bytes; a write depends on room, piece by
// piece. Both sides count calls rather than bytes, so that with several writers or readers any of them will do.
#include "replay/planner.h"

enum {
	USUAL_PIPE_BYTES = 65536
};

struct stream {
	struct planner *planner;
	uint32_t object;
	const use_vec *reads, *writes; // Their resumes.
	i64_vec read_ends, piece_ends; // Offsets.
	int64_t capacity_bytes;
};

static bool moves_bytes(const struct model *model, const struct event *event, enum call call)
{
	return event->kind == EVENT_RESUME && event->call == call && event->value && event_object(model, event)->peer;
}

static bool is_read(const struct model *model, const struct event *event)
{
	return moves_bytes(model, event, CALL_READ);
}

// Writes are ordered by their beginning, since a reader can have the bytes before the call returns.
static bool is_write(const struct model *model, const struct event *event)
{
	return event->kind == EVENT_WAIT && moves_bytes(model, event + 1, CALL_WRITE);
}

static bool is_last_read(const struct model *model, const struct event *event)
{
	return event->kind == EVENT_RESUME && event->call == CALL_READ && !event->value &&
	       event_object(model, event)->peer && (event->status == STATUS_OK || (event->flags & EVENT_UNFINISHED));
}

static int64_t bytes_of(const struct stream *stream, const struct use *use)
{
	const struct event *event = event_at(stream->planner, use->place);
	return event[event->kind == EVENT_WAIT].value;
}

// Bytes that were there before the recording, or came from outside it, shift the reads' offsets below zero.
static void find_read_ends(struct stream *stream)
{
	int64_t read_bytes = 0;
	int64_t written_bytes = 0;
	int64_t foreign_bytes = 0;
	size_t next_write = 0;
	vec_each(read, stream->reads) {
		for (; next_write < stream->writes->count && stream->writes->items[next_write].time_ns <= read->time_ns;
		     next_write++)
			written_bytes += bytes_of(stream, &stream->writes->items[next_write]);
		read_bytes += bytes_of(stream, read);
		foreign_bytes = MAX(foreign_bytes, read_bytes - written_bytes);
		vec_push(&stream->read_ends, read_bytes - foreign_bytes);
	}
}

static bool was_blocked(const struct stream *stream, const struct use *write)
{
	const struct thread *thread = &stream->planner->model->threads.items[write->place.thread];
	size_t before = count_until(&thread->blocks, write->time_ns - 1);
	return before < thread->blocks.count &&
	       thread->blocks.items[before].to_ns <= event_at(stream->planner, write->place)[1].time_ns &&
	       thread->blocks.items[before].waker;
}

// The kernel counts pages and packets, not bytes, so a stream that was seen full holds what it held then.
static int64_t bytes_read_by(const struct stream *stream, size_t reads)
{
	return reads && reads <= stream->read_ends.count ? stream->read_ends.items[reads - 1] : 0;
}

static void find_capacity(struct stream *stream)
{
	const struct object *object = &stream->planner->model->objects.items[stream->object];
	int64_t written_bytes = 0;
	int64_t fullest_bytes = 0;
	int64_t fullest_before_bytes = 0;
	bool was_full = false;
	vec_each(write, stream->writes) {
		size_t reads_before = count_until(stream->reads, write->time_ns);
		fullest_before_bytes = MAX(fullest_before_bytes, written_bytes - bytes_read_by(stream, reads_before));
		written_bytes += bytes_of(stream, write);
		int64_t ended_ns = event_at(stream->planner, write->place)[1].time_ns;
		size_t reads = count_until(stream->reads, ended_ns);
		reads += reads < stream->reads->count &&
			 event_at(stream->planner, stream->reads->items[reads].place)[-1].time_ns <= ended_ns;
		fullest_bytes = MAX(fullest_bytes, written_bytes - bytes_read_by(stream, reads));
		was_full |= was_blocked(stream, write);
	}
	int64_t stated_bytes = object->capacity_bytes        ? (int64_t)MIN(object->capacity_bytes, INT32_MAX)
			       : object->kind == OBJECT_PIPE ? USUAL_PIPE_BYTES
							     : INT32_MAX;
	if (was_full && (object->kind != OBJECT_PIPE || fullest_before_bytes > 0))
		stated_bytes = MIN(stated_bytes, MAX(fullest_before_bytes, fullest_bytes));
	stream->capacity_bytes =
		object->kind == OBJECT_EVENTFD ? INT64_MAX / 2 : MAX(MAX(stated_bytes, fullest_bytes), 1);
}

// How many reads must have ended for there to be room for the bytes between two offsets.
static int32_t reads_needed(const struct stream *stream, int64_t from_bytes, int64_t to_bytes)
{
	if (to_bytes <= stream->capacity_bytes)
		return 0;
	size_t needed = count_until(&stream->read_ends, to_bytes - stream->capacity_bytes - 1) + 1;
	// Never a read that itself needs these bytes.
	return (int32_t)MIN(needed, count_until(&stream->read_ends, from_bytes));
}

static void plan_writes(struct stream *stream, uint32_t written, uint32_t consumed)
{
	struct planner *planner = stream->planner;
	uint32_t gate = (uint32_t)planner->plan->gates.count;
	int64_t offset_bytes = 0;
	vec_each(write, stream->writes) {
		struct place resume = { write->place.thread, write->place.event + 1 };
		int64_t end_bytes = offset_bytes + bytes_of(stream, write);
		bool in_pieces = was_blocked(stream, write) || end_bytes - offset_bytes > stream->capacity_bytes / 2;
		while (offset_bytes < end_bytes) {
			size_t next_read = count_until(&stream->read_ends, offset_bytes);
			int64_t piece_end_bytes = in_pieces && next_read < stream->read_ends.count
							  ? MIN(stream->read_ends.items[next_read], end_bytes)
							  : end_bytes;
			vec_push(&planner->plan->needs, reads_needed(stream, offset_bytes, piece_end_bytes));
			vec_push(&stream->piece_ends, piece_end_bytes);
			planner_order(planner, resume, MOMENT_GATE,
				      (struct order){ .action = ACTION_TAKE, .subject = gate, .amount = NEXT_TICKET });
			planner_order(planner, resume, MOMENT_GATE,
				      (struct order){ .action = ACTION_ADD, .subject = written });
			offset_bytes = piece_end_bytes;
		}
	}
	planner_add_gate(planner, (struct gate){ .counter = consumed,
						 .need_count = (uint32_t)stream->piece_ends.count,
						 .object = stream->object });
}

static void plan_reads(struct stream *stream, uint32_t written, uint32_t consumed, const use_vec *last_reads)
{
	struct planner *planner = stream->planner;
	vec_each(end_bytes, &stream->read_ends)
		vec_push(&planner->plan->needs,
			 *end_bytes > 0 ? (int32_t)MIN(count_until(&stream->piece_ends, *end_bytes - 1) + 1,
						       stream->piece_ends.count)
					: 0);
	uint32_t gate = planner_add_gate(planner, (struct gate){ .counter = written,
								 .need_count = (uint32_t)stream->reads->count,
								 .object = stream->object,
								 .hands_out_work = true });
	vec_each(read, stream->reads) {
		planner_order(planner, read->place, MOMENT_GATE,
			      (struct order){ .action = ACTION_TAKE, .subject = gate, .amount = NEXT_TICKET });
		planner_order(planner, read->place, MOMENT_AFTER,
			      (struct order){ .action = ACTION_ADD, .subject = consumed });
	}
	vec_each(read, last_reads)
		planner_order(planner, read->place, MOMENT_BEFORE,
			      (struct order){ .action = ACTION_TAKE, .subject = gate, .amount = NO_TICKET });
}

void plan_streams(struct planner *planner)
{
	const struct model *model = planner->model;
	use_vec *reads = uses_create(model, is_read);
	use_vec *writes = uses_create(model, is_write);
	use_vec *last_reads = uses_create(model, is_last_read);
	for (uint32_t object = 1; object < model->objects.count; object++) {
		struct stream stream = { .planner = planner,
					 .object = object,
					 .reads = &reads[object],
					 .writes = &writes[model->objects.items[object].peer] };
		if (!stream.reads->count || !stream.writes->count)
			continue;
		find_read_ends(&stream);
		find_capacity(&stream);
		uint32_t written = planner_add_counter(planner, COUNTER_QUEUE);
		uint32_t consumed = planner_add_counter(planner, COUNTER_QUEUE);
		plan_writes(&stream, written, consumed);
		plan_reads(&stream, written, consumed, &last_reads[object]);
		vec_deinit(&stream.read_ends);
		vec_deinit(&stream.piece_ends);
	}
	uses_destroy(model, reads);
	uses_destroy(model, writes);
	uses_destroy(model, last_reads);
}
