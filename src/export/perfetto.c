// Perfetto's protobuf. Traces that are joined are one, so each packet is written as a trace of its own.
#include "base/text.h"
#include "export/tracks.h"
#include "format/derived.h"
#include "perfetto.pb-c.h"

#define SET(message, field, value) ((message).has_##field = true, (message).field = (value))

enum {
	STATE_CLEARED = 1,
	NEEDS_STATE = 2
};

struct writer {
	ProtobufCBuffer buffer; // First, so that it can be cast to the writer.
	FILE *out;
	struct map names; // From a name's address to its number.
};

static void append(ProtobufCBuffer *buffer, size_t size_bytes, const uint8_t *bytes)
{
	if (size_bytes)
		fwrite(bytes, 1, size_bytes, ((struct writer *)buffer)->out);
}

static void write_packet(struct writer *writer, Perfetto__TracePacket *packet)
{
	Perfetto__Trace trace = PERFETTO__TRACE__INIT;
	SET(*packet, trusted_packet_sequence_id, 1);
	trace.n_packet = 1;
	trace.packet = &packet;
	perfetto__trace__pack_to_buffer(&trace, &writer->buffer);
}

static void write_descriptor(struct writer *writer, Perfetto__TrackDescriptor *descriptor)
{
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
	packet.track_descriptor = descriptor;
	write_packet(writer, &packet);
}

static uint64_t process_uuid(int32_t pid)
{
	return UINT64_C(1) << 48 | (uint32_t)pid;
}

static void write_process(void *context, int32_t pid, const char *name)
{
	Perfetto__ProcessDescriptor process = PERFETTO__PROCESS_DESCRIPTOR__INIT;
	Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;
	SET(process, pid, pid);
	process.process_name = text_as_utf8(name);
	SET(descriptor, uuid, process_uuid(pid));
	descriptor.process = &process;
	write_descriptor(context, &descriptor);
	free(process.process_name);
}

static void write_track(void *context, const struct track_name *track)
{
	Perfetto__ThreadDescriptor thread = PERFETTO__THREAD_DESCRIPTOR__INIT;
	Perfetto__CounterDescriptor counter = PERFETTO__COUNTER_DESCRIPTOR__INIT;
	Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;
	char *name = text_as_utf8(track->name);
	SET(descriptor, uuid, track->id);
	if (track->kind == TRACK_CODE) {
		SET(thread, pid, track->pid);
		SET(thread, tid, track->tid);
		thread.thread_name = name;
		descriptor.thread = &thread;
	} else {
		SET(descriptor, parent_uuid, process_uuid(track->pid));
		descriptor.name = name;
		descriptor.counter = track->kind == TRACK_VALUES ? &counter : NULL;
	}
	write_descriptor(context, &descriptor);
	free(name);
}

// A name is written once, and is a number from then on.
static void write_event(struct writer *writer, Perfetto__TrackEvent *event, const struct track_name *track,
			int64_t time_ns, const char *name)
{
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
	Perfetto__InternedData interned = PERFETTO__INTERNED_DATA__INIT;
	Perfetto__EventName entry = PERFETTO__EVENT_NAME__INIT;
	Perfetto__EventName *entries[] = { &entry };
	size_t count = writer->names.count;
	if (name) {
		SET(*event, name_iid, map_number(&writer->names, (uintptr_t)name, 0));
		SET(packet, sequence_flags, NEEDS_STATE);
	}
	if (writer->names.count > count) {
		SET(entry, iid, event->name_iid);
		entry.name = text_as_utf8(name);
		interned.n_event_names = 1;
		interned.event_names = entries;
		packet.interned_data = &interned;
	}
	event->has_type = true;
	SET(*event, track_uuid, track->id);
	SET(packet, timestamp, (uint64_t)time_ns);
	packet.track_event = event;
	write_packet(writer, &packet);
	free(entry.name);
}

static void write_begin(void *context, const struct track_name *track, int64_t time_ns, const char *name)
{
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
	event.type = PERFETTO__TRACK_EVENT__TYPE__TYPE_SLICE_BEGIN;
	event.n_categories = track->kind == TRACK_STATES || track->kind == TRACK_PATH;
	event.categories = (char *[]){ DERIVED_MARK };
	write_event(context, &event, track, time_ns, name);
}

static void write_end(void *context, const struct track_name *track, int64_t time_ns)
{
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
	event.type = PERFETTO__TRACK_EVENT__TYPE__TYPE_SLICE_END;
	write_event(context, &event, track, time_ns, NULL);
}

static void write_value(void *context, const struct track_name *track, int64_t time_ns, double number)
{
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
	event.type = PERFETTO__TRACK_EVENT__TYPE__TYPE_COUNTER;
	SET(event, double_counter_value, number);
	write_event(context, &event, track, time_ns, NULL);
}

// A flow joins two events, so each end is an instant.
static void write_flow(void *context, uint64_t id, const struct track_name *from, int64_t from_ns,
		       const struct track_name *to, int64_t to_ns)
{
	Perfetto__TrackEvent start = PERFETTO__TRACK_EVENT__INIT;
	start.type = PERFETTO__TRACK_EVENT__TYPE__TYPE_INSTANT;
	Perfetto__TrackEvent finish = start;
	start.n_flow_ids = finish.n_terminating_flow_ids = 1;
	start.flow_ids = finish.terminating_flow_ids = &id;
	write_event(context, &start, from, from_ns, "wakes");
	write_event(context, &finish, to, to_ns, "woken");
}

static struct error *write_perfetto(const struct export_job *job, FILE *out)
{
	static const struct track_painter painter = { write_process, write_track, write_begin,
						      write_end,     write_value, write_flow };
	struct writer writer = { { append }, .out = out };
	Perfetto__TracePacket first = PERFETTO__TRACE_PACKET__INIT;
	SET(first, sequence_flags, STATE_CLEARED);
	write_packet(&writer, &first);
	tracks_paint(job->model, &painter, &writer);
	map_deinit(&writer.names);
	return NULL;
}

const struct export_format perfetto_export = { "perfetto", .write = write_perfetto };
