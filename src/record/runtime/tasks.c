// The events of tasks. Some are stamped well before they are written, so none moves its thread's time on.
#include "record/runtime/state.h"

static enum task_kind kind_of(const struct event *event)
{
	return event->detail < TASK_KIND_COUNT ? event->detail : TASK_PLAIN;
}

static struct record_fork fork_of(struct event_reader *reader, struct writer *writer, const struct event *event)
{
	struct event_fork *details = &reader->payload.fork;
	if (event->payload_bytes < sizeof *details)
		*details = (struct event_fork){ .stack = details->stack, .function = details->function };
	return (struct record_fork){
		.kind = kind_of(event),
		.id = event->object,
		.stack = event->site ? copies_unwind_wait(reader, writer, event->site, (uint32_t)details->stack).stack
				     : 0,
		.function = details->function ? objects_site(reader, writer, details->function + 1) : 0,
		.group = details->group,
		.size = details->size,
		.grain = details->grain,
		.bound = event->number != 0,
	};
}

void tasks_handle(struct event_reader *reader, struct writer *writer, const struct event *event, int64_t time_ns)
{
	struct record record = { .thread = writer->thread, .time_ns = MAX(time_ns, 0) };
	switch (event->kind) {
	case EVENT_FORK:
		record.kind = RECORD_FORK;
		record.fork = fork_of(reader, writer, event);
		break;
	case EVENT_DEPEND:
		record.kind = RECORD_DEPEND;
		record.depend = (struct record_depend){ event->object, event->number != 0 };
		break;
	case EVENT_TASK:
		record.kind = RECORD_TASK;
		record.task =
			(struct record_task){ kind_of(event), event->object, objects_site(reader, writer, event->site),
					      event->number,
					      event->payload_bytes == sizeof(uint64_t) ? reader->payload.word : 0 };
		break;
	case EVENT_DONE:
		record.kind = RECORD_DONE;
		record.done = (struct record_done){ event->object, event->site, event->detail != 0 };
		break;
	case EVENT_SYNC:
		record.kind = RECORD_SYNC;
		record.sync = (struct record_sync){
			event->detail < SYNC_COUNT ? event->detail : SYNC_CHILDREN, event->object,
			event->site ? copies_unwind_wait(reader, writer, event->site, event->number).stack : 0
		};
		break;
	default:
		record.kind = RECORD_SYNCED;
	}
	writer->measured_ns = MAX(writer->measured_ns, time_ns);
	tracker_put(reader->tracker, &record);
}
