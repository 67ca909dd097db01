// Waits and their resumes. In a trace they never nest, but a signal handler may run, and wait, inside one. The outer
// wait is then ended as interrupted, and begun again if it ever returns.
#include "base/duration.h"
#include "record/runtime/state.h"

#include <string.h>

// The call's clock is not recorded. The wall clock is decades ahead of the others, so the value tells which it was.
static int64_t deadline_in_trace(const struct event_reader *reader, int64_t deadline_ns)
{
	if (deadline_ns <= 0)
		return 0;
	int64_t ahead_ns = reader->wall_clock_ahead_ns;
	bool is_wall_clock = deadline_ns - reader->origin_ns - reader->until_ns > ahead_ns / 2;
	int64_t time_ns = deadline_ns - reader->origin_ns - (is_wall_clock ? ahead_ns : 0);
	return time_ns < 1 ? 1 : time_ns > MAX_TIME_NS ? MAX_TIME_NS : time_ns;
}

static void put_wait(struct event_reader *reader, struct writer *writer, const struct open_wait *wait)
{
	reader_put(reader, writer, &(struct record){ RECORD_WAIT, .wait = wait->record });
	writer->is_waiting = true;
}

void waits_interrupt(struct event_reader *reader, struct writer *writer)
{
	reader_put(reader, writer, &(struct record){ RECORD_RESUME, .resume.status = STATUS_INTERRUPTED });
	writer->is_waiting = false;
}

void waits_begin(struct event_reader *reader, struct writer *writer, const struct event *event)
{
	struct event_wait *details = &reader->payload.wait;
	if (event->payload_bytes < sizeof *details)
		*details = (struct event_wait){ .call = details->call, .stack = details->stack };
	if (writer->wait_count == MAX_OPEN_WAITS) // The oldest was left by longjmp.
		memmove(writer->waits, writer->waits + 1, --writer->wait_count * sizeof *writer->waits);
	struct open_wait *wait = &writer->waits[writer->wait_count++];
	wait->number = event->number;
	wait->time_ns = writer->last_ns;
	wait->pthread = details->other;
	struct record_wait *record = &wait->record;
	*record = (struct record_wait){ 0 };
	record->call = details->call < CALL_COUNT ? details->call : CALL_UNKNOWN;
	record->object = record->call == CALL_MESSAGE ? messages_routine(reader, event->object)
						      : objects_find(reader, writer, event->detail, event->object);
	record->stack = details->stack;
	if (!copies_knows_stack(reader, writer, details->stack)) {
		struct unwound unwound = copies_unwind_wait(reader, writer, event->site, details->stack);
		record->stack = unwound.stack;
		record->base = unwound.base;
	}
	record->deadline_ns = deadline_in_trace(reader, details->deadline_ns);
	record->timeout_ns = details->timeout_ns > 0 && details->timeout_ns <= MAX_TIME_NS ? details->timeout_ns : 0;
	if (record->call == CALL_CONDITION)
		record->mutex = objects_find(reader, writer, OBJECT_MUTEX, details->other);
	if (record->call == CALL_JOIN) {
		// A thread that has ended may have been detached, and have left its pthread_t to one that has not
		// begun.
		uint32_t peer = map_get(&writer->image->pthreads, details->other, 0);
		record->peer = threads_has_ended(reader, peer) ? 0 : peer;
	}
	put_wait(reader, writer, wait);
}

static uint32_t joined_thread(struct writer *writer, const struct open_wait *wait)
{
	uint32_t holder = map_get(&writer->image->pthreads, wait->pthread, 0);
	// A Java thread may be joined many times.
	if (!(wait->pthread & JVM_MARK) && (!wait->record.peer || wait->record.peer == holder))
		map_set(&writer->image->pthreads, wait->pthread, 0, 0);
	return wait->record.peer ?: holder;
}

void waits_resume(struct event_reader *reader, struct writer *writer, const struct event *event, int64_t time_ns)
{
	uint32_t count = writer->wait_count;
	while (count && writer->waits[count - 1].number != event->number)
		count--;
	if (!count)
		return; // Its wait was lost, and counted.
	const struct open_wait *wait = &writer->waits[count - 1];
	if (writer->is_waiting && count < writer->wait_count)
		waits_interrupt(reader, writer);
	if (!writer->is_waiting)
		put_wait(reader, writer, wait);
	writer->wait_count = count - 1;
	writer->is_waiting = false;
	writer->last_ns = time_ns;

	struct record_resume resume = { .status = event->detail < STATUS_COUNT ? event->detail : STATUS_FAILED,
					.value = event->site };
	if (wait->record.call == CALL_JOIN)
		resume.peer = resume.status == STATUS_OK ? joined_thread(writer, wait) : 0;
	else if (wait->record.call == CALL_CHILD)
		resume.peer = threads_reaped(reader, writer, event->object);
	else if (wait->record.call == CALL_VFORK)
		resume.peer = threads_spawned(reader, writer, event->object, wait->time_ns);
	else
		resume.object = objects_find(reader, writer, key_kind(event->object), event->object);
	reader_put(reader, writer, &(struct record){ RECORD_RESUME, .resume = resume });
}
