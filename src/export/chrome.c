// Chrome's trace-event JSON, one event a line.
#include "export/quote.h"
#include "export/tracks.h"
#include "format/derived.h"

#include <inttypes.h>

struct writer {
	FILE *out;
	bool has_event;
	// Beginnings of one moment on one track, outermost first, that are not written yet.
	VEC(const char *) held;
	struct track_name held_track;
	int64_t held_ns;
};

// Leaves the object open.
static void open_event(struct writer *writer, char phase, int32_t pid, int32_t tid, int64_t time_ns, const char *name)
{
	fprintf(writer->out, "%s{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64 ".%03d",
		writer->has_event ? ",\n" : "\n", phase, pid, tid, time_ns / 1000, (int)(time_ns % 1000));
	writer->has_event = true;
	if (name) {
		fputs(",\"name\":", writer->out);
		quote_json(writer->out, name);
	}
}

static void write_name(struct writer *writer, const char *kind, int32_t pid, int32_t tid, const char *name)
{
	open_event(writer, 'M', pid, tid, 0, kind);
	fputs(",\"args\":{\"name\":", writer->out);
	quote_json(writer->out, name);
	fputs("}}", writer->out);
}

static void write_process(void *context, int32_t pid, const char *name)
{
	write_name(context, "process_name", pid, pid, name);
}

static void write_track(void *context, const struct track_name *track)
{
	struct writer *writer = context;
	if (track->kind == TRACK_SPANS || track->kind == TRACK_VALUES)
		return;
	write_name(writer, "thread_name", track->pid, track->tid, track->name);
	open_event(writer, 'M', track->pid, track->tid, 0, "thread_sort_index");
	fprintf(writer->out, ",\"args\":{\"sort_index\":%" PRIu64 "}}", track->id);
}

static void write_span(struct writer *writer, char phase, const struct track_name *track, int64_t time_ns)
{
	open_event(writer, phase, track->pid, track->tid, time_ns, track->name);
	fprintf(writer->out, ",\"cat\":\"span\",\"id\":%" PRIu64 "}", track->id);
}

// An X is for a slice without length.
static void write_slice(struct writer *writer, char phase, const struct track_name *track, int64_t time_ns,
			const char *name, bool is_derived)
{
	open_event(writer, phase, track->pid, track->tid, time_ns, name);
	fprintf(writer->out, "%s%s}", phase == 'X' ? ",\"dur\":0" : "",
		is_derived ? ",\"cat\":\"" DERIVED_MARK "\"" : "");
}

static void write_held(struct writer *writer)
{
	const struct track_name *track = &writer->held_track;
	vec_each(name, &writer->held)
		write_slice(writer, 'B', track, writer->held_ns, *name, track->kind != TRACK_CODE);
	writer->held.count = 0;
}

static void move_to(struct writer *writer, const struct track_name *track, int64_t time_ns)
{
	if (track->id != writer->held_track.id || time_ns != writer->held_ns)
		write_held(writer);
	writer->held_track = *track;
	writer->held_ns = time_ns;
}

static void write_begin(void *context, const struct track_name *track, int64_t time_ns, const char *name)
{
	struct writer *writer = context;
	move_to(writer, track, time_ns);
	if (track->kind == TRACK_SPANS)
		write_span(writer, 'b', track, time_ns);
	else
		vec_push(&writer->held, name);
}

// Perfetto sorts an E before a B of the same moment, so that it would end the slice around its own.
static void write_end(void *context, const struct track_name *track, int64_t time_ns)
{
	struct writer *writer = context;
	move_to(writer, track, time_ns);
	const char *name = writer->held.count ? writer->held.items[--writer->held.count] : NULL;
	if (track->kind == TRACK_SPANS)
		write_span(writer, 'e', track, time_ns);
	else
		write_slice(writer, name ? 'X' : 'E', track, time_ns, name, track->kind != TRACK_CODE);
}

static void write_value(void *context, const struct track_name *track, int64_t time_ns, double number)
{
	struct writer *writer = context;
	open_event(writer, 'C', track->pid, track->tid, time_ns, track->name);
	fprintf(writer->out, ",\"args\":{\"value\":%.17g}}", number);
}

// Each end has a slice of its own: Perfetto drops a flow outside all slices, and points one from the slice that began
// first.
static void write_flow(void *context, uint64_t id, const struct track_name *from, int64_t from_ns,
		       const struct track_name *to, int64_t to_ns)
{
	struct writer *writer = context;
	write_slice(writer, 'X', from, from_ns, "wakes", true);
	open_event(writer, 's', from->pid, from->tid, from_ns, "wake-up");
	fprintf(writer->out, ",\"cat\":\"flow\",\"id\":%" PRIu64 "}", id);
	write_slice(writer, 'X', to, to_ns, "woken", true);
	open_event(writer, 'f', to->pid, to->tid, to_ns, "wake-up");
	fprintf(writer->out, ",\"cat\":\"flow\",\"id\":%" PRIu64 ",\"bp\":\"e\"}", id);
}

static struct error *write_chrome(const struct export_job *job, FILE *out)
{
	static const struct track_painter painter = { write_process, write_track, write_begin,
						      write_end,     write_value, write_flow };
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
	struct writer writer = { .out = out };
	tracks_paint(job->model, &painter, &writer);
	vec_deinit(&writer.held);
	fputs("\n]}\n", out);
	return NULL;
}

const struct export_format chrome_export = { "chrome", .write = write_chrome };
