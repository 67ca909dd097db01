// Merges the writers' events by time, so that a thread, a descriptor or a mapping is known before another uses it.
#include "base/duration.h"
#include "base/memory.h"
#include "record/clock.h"
#include "record/runtime/state.h"

#include <string.h>

enum {
	MAX_NOTES = 8,
};

struct event_reader *event_reader_create(struct shared_memory *shared, const struct ticks *ticks, bool reports_threads)
{
	struct event_reader *reader = must_calloc(1, sizeof *reader);
	reader->shared = shared;
	reader->ticks = ticks;
	reader->reports_threads = reports_threads;
	return reader;
}

void event_reader_destroy(struct event_reader *reader)
{
	vec_each(writer, &reader->writers)
		writer_destroy(reader, *writer);
	vec_deinit(&reader->writers);
	vec_deinit(&reader->heap);
	vec_deinit(&reader->label_objects);
	vec_deinit(&reader->loose_ends);
	map_deinit(&reader->writers_by_number);
	map_deinit(&reader->images_by_space);
	map_deinit(&reader->begun);
	map_deinit(&reader->foreign_threads);
	map_deinit(&reader->shared_objects);
	map_deinit(&reader->descriptors);
	map_deinit(&reader->programs_by_image);
	map_deinit(&reader->pipe_ends);
	string_set_deinit(&reader->programs);
	string_set_deinit(&reader->labels);
	string_set_deinit(&reader->notes);
	free(reader);
}

void event_reader_note(struct event_reader *reader, struct tracker *tracker, enum event_note note, const char *name)
{
	static const char *const endings[NOTE_COUNT] = {
		[NOTE_SANDBOXED] =
			" restricted its system calls, so its locks, pipes and other waits are not recorded from "
			"then on; turn its sandbox off to see them",
		[NOTE_OTHER_MPI] =
			" is an MPI library that this build of taut cannot wrap, so messages are not recorded "
			"and ranks that wait look busy; build taut again with that library's compiler: "
			"cmake -B build -DTAUT_MPI_COMPILERS=/path/to/mpicc && cmake --build build",
		[NOTE_NO_STDIO] =
			"reads and writes through stdio are not recorded, because this glibc is not laid out as "
			"taut expects",
		[NOTE_NO_TIMER] =
			"some threads were not sampled, because the kernel refused them a timer; raise `ulimit -i`",
		[NOTE_OTHER_TOOL] =
			"OpenMP is not recorded, so its idle threads look busy: the program has another OMPT "
			"tool, or OMP_TOOL or OMP_TOOL_LIBRARIES is set; record it without",
		[NOTE_NO_COUNTS] =
			"there are no counts, since the memory for them could not be mapped; raise `ulimit -v`, "
			"or record with a smaller --counts-memory",
		[NOTE_DOACROSS] =
			"a loop has dependences between its iterations (ordered with depend or doacross), which "
			"are not recorded: its parallelism is overstated, and its waits look like work",
		[NOTE_OLD_JVM] =
			" is a version of Java before 17, so it has native frames only, and the JVM's locks in "
			"place of the program's; run the program on OpenJDK 17 or later",
		[NOTE_OTHER_JVM] =
			"the JVM is not OpenJDK's HotSpot, so it has native frames only, and its own locks in "
			"place of the program's; run the program on OpenJDK 17 or later",
		[NOTE_JVM_ARCHIVING] = " makes the JVM write an archive of classes, which it refuses to do with an "
				       "agent, so Java has native frames only; record it without that option",
		[NOTE_UNWATCHED_LOCKS] = "threads waited for Java locks whose sections are too frequent to record, or "
					 "lie in the JDK's core; those count as held only while somebody waited, so "
					 "their hold times are too low and gains through them uncertain",
		[NOTE_VIRTUAL_THREADS] = "the program has virtual threads: their work counts for their carriers, and "
					 "their waits for each other are not recorded, so predictions may be wrong",
		[NOTE_NO_AGENT] = "Java has native frames only, because libtaut-jvm.so is missing or has `=` in its "
				  "path; install a JDK, 17 or later (default-jdk-headless), and build taut again",
	};
	if (note == NOTE_NOT_ENTERED)
		tracker_add_unentered(tracker, name);
	size_t count = reader->notes.texts.count;
	if ((unsigned)note >= NOTE_COUNT || !endings[note] || count >= MAX_NOTES)
		return;
	const char *text = string_set_format(&reader->notes, "%s%s", name, endings[note]);
	if (reader->notes.texts.count > count)
		tracker_put(tracker, &(struct record){ .kind = RECORD_NOTE, .note.text = text });
}

static void put_batch(struct event_reader *reader, struct writer *writer, const struct event *event, uint32_t object,
		      uint32_t site)
{
	// It is placed where its last section ended, which may be before waits that the thread has recorded since.
	const struct event_batch *batch = &reader->payload.batch;
	int64_t end_ns = reader_time_ns(reader, batch->last_ticks);
	int64_t length_ns = end_ns - reader_time_ns(reader, batch->first_ticks);
	length_ns = length_ns > 0 ? length_ns : 0;
	int64_t held_ns = ticks_length_ns(reader->ticks, batch->held_ticks); // An estimate, from some of the sections.
	struct record record = { RECORD_BATCH, writer->thread, end_ns,
				 .batch = { object, site, event->number, held_ns < length_ns ? held_ns : length_ns,
					    length_ns } };
	tracker_put(reader->tracker, &record);
}

static void put_use(struct event_reader *reader, struct writer *writer, const struct event *event,
		    enum record_kind kind)
{
	uint32_t object = objects_find(reader, writer, event->detail, event->object);
	uint32_t site = objects_site(reader, writer, event->site);
	if (!object)
		return;
	if (kind == RECORD_BATCH) {
		put_batch(reader, writer, event, object, site);
		return;
	}
	// Each of these kinds has an object, a site and one number, in that order, or the first of those.
	bool is_flag = kind == RECORD_ACQUIRE || kind == RECORD_WAKE;
	struct record record = { kind, .init = { object, site, is_flag ? event->number != 0 : event->number } };
	reader_put(reader, writer, &record);
}

static void put_annotation(struct event_reader *reader, struct writer *writer, const struct event *event)
{
	struct record record = { .kind = event->detail };
	if (record.kind < RECORD_ENTER || record.kind > RECORD_RECEIVE)
		return;
	uint32_t site = objects_site(reader, writer, event->site);
	if (record.kind == RECORD_SEND || record.kind == RECORD_RECEIVE) {
		record.send = (struct record_send){ event->object, site };
		reader_put(reader, writer, &record);
		return;
	}
	uint32_t label = objects_label(reader, reader->payload.text);
	if (record.kind == RECORD_SPAN_BEGIN || record.kind == RECORD_SPAN_END) {
		record.span_begin = (struct record_span_begin){ label, event->object, site };
	} else if (record.kind == RECORD_VALUE) {
		record.value = (struct record_value){ .label = label, .site = site };
		memcpy(&record.value.number, &event->object, sizeof record.value.number);
	} else if (record.kind == RECORD_PROGRESS) {
		record.progress = (struct record_progress){ label, site, event->object > 1 ? event->object - 1 : 0 };
	} else {
		record.enter = (struct record_enter){ label, site };
	}
	reader_put(reader, writer, &record);
}

static void put_kill(struct event_reader *reader, struct writer *writer, const struct event *event)
{
	uint64_t peer = event->detail ? map_get(&writer->image->pthreads, event->object, 0)
				      : threads_find(reader, writer, event->object);
	uint32_t site = objects_site(reader, writer, event->site);
	reader_put(reader, writer, &(struct record){ RECORD_KILL, .kill = { peer, event->number, site } });
}

static int64_t as_duration_ns(uint64_t value)
{
	return value < MAX_TIME_NS ? (int64_t)value : 0;
}

// Samples and clock readings come from a signal handler, perhaps ahead of an earlier event that the thread has put off.
// So they do not move its time on.
static void put_measurement(struct event_reader *reader, struct writer *writer, const struct event *event,
			    int64_t time_ns)
{
	struct record record = { RECORD_CLOCK, writer->thread, time_ns,
				 .clock = { as_duration_ns(event->object), event->site } };
	if (event->kind == EVENT_SAMPLE) {
		record.kind = RECORD_SAMPLE;
		bool is_java = writer->java.sample.is_pending;
		struct unwound unwound = copies_unwind_sample(reader, writer, event, time_ns);
		record.sample = (struct record_sample){ unwound.stack, as_duration_ns(event->object), unwound.base };
		if (is_java)
			java_feed_add_sample(reader->java, writer->identity.pid, event->site, &record);
	}
	writer->measured_ns = time_ns;
	tracker_put(reader->tracker, &record);
}

// What the thread itself does, as opposed to what the runtime says about it.
static void handle_deed(struct event_reader *reader, struct writer *writer, const struct event *event)
{
	static const uint8_t record_kinds[EVENT_KIND_LIMIT] = {
		[EVENT_INIT] = RECORD_INIT,       [EVENT_DESTROY] = RECORD_DESTROY, [EVENT_ACQUIRE] = RECORD_ACQUIRE,
		[EVENT_RELEASE] = RECORD_RELEASE, [EVENT_BATCH] = RECORD_BATCH,     [EVENT_BUSY] = RECORD_BUSY,
		[EVENT_WAKE] = RECORD_WAKE,       [EVENT_CLOSE] = RECORD_CLOSE,
	};
	// Nothing breaks into an MPI call. Another wait comes only after an error handler has jumped out of it.
	if (is_in_mpi(writer) && (record_kinds[event->kind] || event->kind == EVENT_ANNOTATION))
		return;
	if (writer->is_waiting && (!is_in_mpi(writer) || event->kind == EVENT_WAIT))
		waits_interrupt(reader, writer);
	if (record_kinds[event->kind])
		put_use(reader, writer, event, record_kinds[event->kind]);
	else if (event->kind == EVENT_WAIT)
		waits_begin(reader, writer, event);
	else if (event->kind == EVENT_KILL)
		put_kill(reader, writer, event);
	else if (event->kind == EVENT_ANNOTATION)
		put_annotation(reader, writer, event);
	else
		threads_handle(reader, writer, event);
}

static bool is_well_formed(const struct event *event)
{
	static const uint16_t least_payload_bytes[EVENT_KIND_LIMIT] = {
		[EVENT_BEGIN] = sizeof(struct event_begin),
		[EVENT_MAPPING] = sizeof(struct event_mapping),
		[EVENT_REGISTERS] = sizeof(struct event_registers),
		[EVENT_BATCH] = sizeof(struct event_batch),
		[EVENT_WAIT] = offsetof(struct event_wait, timeout_ns),
		[EVENT_DESCRIPTOR] = sizeof(struct event_descriptor),
		[EVENT_FORK] = offsetof(struct event_fork, group),
	};
	return event->kind && event->kind < EVENT_KIND_LIMIT &&
	       event->payload_bytes >= least_payload_bytes[event->kind];
}

static void handle(struct event_reader *reader, struct writer *writer, const struct event *event, int64_t time_ns)
{
	if (!is_well_formed(event) || (event->kind == EVENT_BEGIN) == (writer->thread != 0)) {
		reader->damaged_count++;
		return;
	}
	if (event->kind >= EVENT_FORK && event->kind <= EVENT_SYNCED) {
		tasks_handle(reader, writer, event, time_ns);
		return;
	}
	time_ns = time_ns > writer->last_ns ? time_ns : writer->last_ns;
	switch (event->kind) {
	case EVENT_CLOCK:
	case EVENT_SAMPLE:
		put_measurement(reader, writer, event, time_ns);
		break;
	case EVENT_STACK_BYTES:
	case EVENT_REGISTERS:
		copies_add(reader, writer, event);
		break;
	case EVENT_MAPPING:
		threads_handle(reader, writer, event);
		break;
	case EVENT_DESCRIPTOR:
		objects_describe(reader, writer, event);
		break;
	case EVENT_PAIR:
		objects_pair(reader, objects_find(reader, writer, OBJECT_SOCKET, event->object),
			     objects_find(reader, writer, OBJECT_SOCKET, event->site));
		break;
	case EVENT_COUNTS:
		counts_handle(reader, writer, event, time_ns);
		break;
	case EVENT_NOTE:
		event_reader_note(reader, reader->tracker, event->detail, reader->payload.text);
		break;
	case EVENT_BEGIN:
		writer->last_ns = time_ns;
		threads_begin(reader, writer, event);
		break;
	case EVENT_JVM:
		jvm_handle(reader, writer, event, time_ns);
		break;
	case EVENT_OPERATION:
	case EVENT_LAST_OPERATION:
		messages_add(reader, writer, event, time_ns);
		break;
	case EVENT_RESUME:
		waits_resume(reader, writer, event, time_ns);
		break;
	default:
		writer->last_ns = time_ns;
		handle_deed(reader, writer, event);
	}
}

// Whether the writer has an event for this drain.
static bool advance(struct event_reader *reader, struct writer *writer, int64_t now_ns)
{
	if (!chunks_peek(reader, writer))
		return false;
	int64_t time_ns = ticks_to_ns(reader->ticks, writer->next.ticks) - reader->origin_ns;
	// A stamp far in the future is damage, and waiting for it would hold up the writer's chunks for ever.
	if (time_ns > reader->until_ns && time_ns < now_ns + 60 * SECOND_NS)
		return false;
	writer->next_ns = time_ns > reader->until_ns ? reader->until_ns : time_ns;
	return true;
}

static void sift_down(struct writer **heap, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1]->next_ns < heap[child]->next_ns;
		if (heap[at]->next_ns <= heap[child]->next_ns)
			return;
		struct writer *moved = heap[at];
		heap[at] = heap[child];
		heap[child] = moved;
	}
}

static void merge(struct event_reader *reader, int64_t now_ns)
{
	reader->heap.count = 0;
	vec_each(writer, &reader->writers)
		if (advance(reader, *writer, now_ns))
			vec_push(&reader->heap, *writer);
	struct writer **heap = reader->heap.items;
	size_t count = reader->heap.count;
	for (size_t at = count / 2; at-- > 0;)
		sift_down(heap, count, at);
	while (count) {
		struct writer *writer = heap[0];
		if (!is_message_call(&writer->next) || !messages_take_calls(reader, writer)) {
			chunks_take(reader, writer);
			handle(reader, writer, &writer->next, writer->next_ns);
		}
		if (!advance(reader, writer, now_ns))
			heap[0] = heap[--count];
		sift_down(heap, count, 0);
	}
}

static void report_losses(struct event_reader *reader)
{
	// Relaxed: a tally. An absurd one has been overwritten.
	uint64_t count = atomic_exchange_explicit(&reader->shared->lost_events, 0, memory_order_relaxed);
	count = (count < UINT32_MAX ? count : 1) + reader->damaged_count;
	reader->damaged_count = 0;
	if (count)
		tracker_put(reader->tracker,
			    &(struct record){ RECORD_LOST, .time_ns = reader->until_ns, .lost.count = count });
}

double event_reader_drain(struct event_reader *reader, struct tracker *tracker, int64_t until_ns)
{
	reader->tracker = tracker;
	reader->origin_ns = INT64_MAX / 2 - tracker_time_ns(tracker, INT64_MAX / 2);
	reader->until_ns = until_ns;
	reader->drain_count++;
	struct timespec wall;
	clock_gettime(CLOCK_REALTIME, &wall);
	reader->wall_clock_ahead_ns = wall.tv_sec * SECOND_NS + wall.tv_nsec - clock_monotonic_ns();
	threads_check(reader);
	size_t full_count = chunks_collect(reader);
	merge(reader, clock_monotonic_ns() - reader->origin_ns);
	threads_retire(reader);
	report_losses(reader);
	return (double)full_count / CHUNK_COUNT;
}
