// What the JVM's agent says: methods, the stacks made of them, threads, objects and collections.
#include "base/memory.h"
#include "record/java/names.h"
#include "record/runtime/state.h"

#include <string.h>

uint32_t jvm_frame(struct event_reader *reader, struct writer *writer, uint64_t site)
{
	return methods_frame(&writer->image->methods, reader->tracker, site);
}

void event_reader_set_java(struct event_reader *reader, struct java_feed *java)
{
	reader->java = java;
}

// The second of two texts in the payload. Both are then in UTF-8.
static const char *next_text(const struct event_reader *reader, const struct event *event, char *first)
{
	char *end = first + strlen(first);
	java_name_decode(first);
	return end < reader->payload.text + event->payload_bytes ? java_name_decode(end + 1) : "";
}

static void add_method(struct event_reader *reader, struct writer *writer, const struct event *event)
{
	if (event->number > event->payload_bytes / sizeof(struct jvm_line))
		return;
	char *name = reader->payload.text + event->number * sizeof(struct jvm_line);
	methods_add(&writer->image->methods, event->object,
		    (struct method){ .class = writer->java.class,
				     .name = name,
				     .descriptor = next_text(reader, event, name),
				     .lines = reader->payload.lines,
				     .line_count = event->number });
}

static void keep_stack(struct event_reader *reader, struct writer *writer, const struct event *event,
		       struct java_stack *stack)
{
	size_t count = event->payload_bytes / sizeof *reader->payload.sites;
	stack->is_pending = true;
	stack->is_whole = count && count < JVM_MAX_FRAMES;
	stack->frames.count = 0;
	vec_push(&stack->frames, 0); // For a native frame.
	for (const uint64_t *site = reader->payload.sites; site < reader->payload.sites + count; site++)
		if (!methods_is_hidden(&writer->image->methods, *site))
			vec_push(&stack->frames, jvm_frame(reader, writer, *site));
}

bool jvm_take_stack(struct event_reader *reader, struct writer *writer, struct java_stack *stack, uint64_t address,
		    struct unwound *unwound)
{
	if (!stack->is_pending)
		return false;
	stack->is_pending = false;
	struct unwind_span span = { 0 };
	tracker_find_span(reader->tracker, writer->image->space, address, &span);
	uint32_t *frames = stack->frames.items;
	size_t count = stack->frames.count;
	if (span.cache_key && !(span.cache_key & GENERATED_CODE_KEY))
		frames[0] = tracker_frame(reader->tracker, writer->image->space, address);
	else if (count == 1)
		frames[0] = jvm_frame(reader, writer, jvm_site(0, JVM_PLACE_UNKNOWN));
	size_t first = !frames[0];
	*unwound = (struct unwound){ .stack = tracker_stack(reader->tracker, frames + first, count - first,
							    stack->is_whole) };
	return true;
}

static void name_object(struct event_reader *reader, struct writer *writer, const struct event *event)
{
	struct record_object object = { .id = objects_find(reader, writer, event->number, event->object),
					.kind = event->number,
					.name = java_name_decode(reader->payload.text) };
	if (object.id)
		tracker_put(reader->tracker, &(struct record){ .kind = RECORD_OBJECT, .object = object });
}

void jvm_handle(struct event_reader *reader, struct writer *writer, const struct event *event, int64_t time_ns)
{
	char *text = reader->payload.text;
	struct record record = { .thread = writer->thread, .time_ns = time_ns };
	switch ((enum jvm_detail)event->detail) {
	case JVM_ATTACH:
		tracker_find_span(reader->tracker, writer->image->space, event->object, &writer->image->jvm_code);
		break;
	case JVM_CLASS:
		writer->java.class =
			methods_add_class(&writer->image->methods, text, next_text(reader, event, text), event->number);
		break;
	case JVM_METHOD:
		add_method(reader, writer, event);
		break;
	case JVM_SAMPLE_STACK:
		keep_stack(reader, writer, event, &writer->java.sample);
		break;
	case JVM_WAIT_STACK:
		keep_stack(reader, writer, event, &writer->java.wait);
		break;
	case JVM_THREAD:
		if (event->object)
			map_set(&writer->image->pthreads, event->object, 0, writer->thread);
		tracker_set_role(reader->tracker, writer->thread, THREAD_JAVA);
		record.kind = RECORD_JAVA_THREAD;
		record.java_thread = (struct record_java_thread){ java_name_decode(text), event->number != 0 };
		break;
	case JVM_OBJECT:
		name_object(reader, writer, event);
		break;
	case JVM_COLLECTION:
		record.kind = RECORD_COLLECTION;
		record.time_ns = MIN(reader_time_ns(reader, event->object), time_ns);
		record.collection.length_ns = time_ns - record.time_ns;
		break;
	}
	if (record.kind)
		tracker_put(reader->tracker, &record);
}
