// Chrome's trace-event JSON, one event a line.
#include "export/quote.h"
#include "export/tracks.h"
#include "format/derived.h"

#include <inttypes.h>

struct writer {
	FILE *out;
	bool has_event;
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

static void write_edge(struct writer *writer, const struct track_name *track, int64_t time_ns, const char *name)
{
	if (track->kind == TRACK_SPANS) {
		open_event(writer, name ? 'b' : 'e', track->pid, track->tid, time_ns, track->name);
		fprintf(writer->out, ",\"cat\":\"span\",\"id\":%" PRIu64 "}", track->id);
	} else {
		open_event(writer, name ? 'B' : 'E', track->pid, track->tid, time_ns, name);
		fputs(track->kind == TRACK_CODE ? "}" : ",\"cat\":\"" DERIVED_MARK "\"}", writer->out);
	}
}

static void write_begin(void *context, const struct track_name *track, int64_t time_ns, const char *name)
{
	write_edge(context, track, time_ns, name);
}

static void write_end(void *context, const struct track_name *track, int64_t time_ns)
{
	write_edge(context, track, time_ns, NULL);
}

static void write_value(void *context, const struct track_name *track, int64_t time_ns, double number)
{
	struct writer *writer = context;
	open_event(writer, 'C', track->pid, track->tid, time_ns, track->name);
	fprintf(writer->out, ",\"args\":{\"value\":%.17g}}", number);
}

static void write_flow(void *context, uint64_t id, const struct track_name *from, int64_t from_ns,
		       const struct track_name *to, int64_t to_ns)
{
	struct writer *writer = context;
	open_event(writer, 's', from->pid, from->tid, from_ns, "wake-up");
	fprintf(writer->out, ",\"cat\":\"flow\",\"id\":%" PRIu64 "}", id);
	open_event(writer, 'f', to->pid, to->tid, to_ns, "wake-up");
	fprintf(writer->out, ",\"cat\":\"flow\",\"id\":%" PRIu64 ",\"bp\":\"e\"}", id);
}

static struct error *write_chrome(const struct export_job *job, FILE *out)
{
	static const struct track_painter painter = { write_process, write_track, write_begin,
						      write_end,     write_value, write_flow };
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
	tracks_paint(job->model, &painter, &(struct writer){ .out = out });
	fputs("\n]}\n", out);
	return NULL;
}

const struct export_format chrome_export = { "chrome", .write = write_chrome };
