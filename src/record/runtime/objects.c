// Numbers locks by their place in memory, descriptors by their key and labels by their text; and pairs sockets.
#include "base/duration.h"
#include "base/memory.h"
#include "record/runtime/state.h"

#include <string.h>
#include <unistd.h>

enum {
	MAX_LOOSE_ENDS = 4096,
};
// The connecting end is recorded as soon as it exists. An accepted end without one by now has an outside client.
#define ACCEPTED_PATIENCE_NS SECOND_NS

static uint32_t find_descriptor(struct event_reader *reader, struct record_object object, uint64_t key)
{
	uint32_t id = map_get(&reader->descriptors, key, 0);
	if (!id)
		map_set(&reader->descriptors, key, 0, id = tracker_object(reader->tracker, object));
	return id;
}

uint32_t objects_find(struct event_reader *reader, struct writer *writer, unsigned kind, uint64_t address_or_key)
{
	if (!address_or_key || kind == OBJECT_UNKNOWN || kind >= OBJECT_LABEL)
		return 0;
	if (kind >= OBJECT_PIPE)
		return find_descriptor(reader, (struct record_object){ .kind = kind }, address_or_key);
	struct image *image = writer->image;
	uint32_t id = map_get(&image->objects, address_or_key, kind);
	if (id)
		return id;
	struct tracker_place place = tracker_place(reader->tracker, image->space, address_or_key);
	struct record_object object = { .kind = kind, .module = place.module, .address = place.elf_address };
	if (!place.file) {
		map_set(&image->objects, address_or_key, kind, id = tracker_object(reader->tracker, object));
		return id;
	}
	id = map_get(&reader->shared_objects, place.file + kind, place.offset_bytes);
	if (!id)
		map_set(&reader->shared_objects, place.file + kind, place.offset_bytes,
			id = tracker_object(reader->tracker, object));
	return id;
}

uint32_t objects_label(struct event_reader *reader, const char *name)
{
	size_t index = string_set_index(&reader->labels, name);
	vec_extend(&reader->label_objects, index + 1);
	uint32_t *id = &reader->label_objects.items[index];
	if (!*id)
		*id = tracker_object(reader->tracker, (struct record_object){ .kind = OBJECT_LABEL, .name = name });
	return *id;
}

uint32_t objects_site(struct event_reader *reader, struct writer *writer, uint64_t return_address)
{
	if (return_address & JVM_MARK)
		return jvm_frame(reader, writer, return_address);
	return return_address ? tracker_frame(reader->tracker, writer->image->space, return_address - 1) : 0;
}

void objects_pair(struct event_reader *reader, uint32_t a, uint32_t b)
{
	if (a && b && a != b)
		tracker_put(reader->tracker, &(struct record){ .kind = RECORD_PEER, .peer = { a, b } });
}

// Connections with one key are accepted in the order in which they were made.
static void match_end(struct event_reader *reader, struct loose_end end)
{
	size_t kept_count = 0, count = reader->loose_ends.count;
	bool is_matched = false;
	vec_each(other, &reader->loose_ends) {
		bool is_stale =
			(other->role == SOCKET_ACCEPTED && end.time_ns - other->time_ns > ACCEPTED_PATIENCE_NS) ||
			other->object == end.object ||
			(count >= MAX_LOOSE_ENDS && other < reader->loose_ends.items + count / 2);
		if (is_stale)
			continue;
		if (!is_matched && other->connection == end.connection && other->role != end.role) {
			objects_pair(reader, other->object, end.object);
			is_matched = true;
		} else {
			reader->loose_ends.items[kept_count++] = *other;
		}
	}
	reader->loose_ends.count = kept_count;
	if (!is_matched)
		vec_push(&reader->loose_ends, end);
}

static char *name_descriptor(const char *path, uint32_t fd, uint64_t key)
{
	static const char *const streams[] = { "standard input", "standard output", "standard error" };
	if (fd < COUNT_OF(streams))
		return *path ? must_format("%s (%s)", path, streams[fd]) : must_strdup(streams[fd]);
	if (*path)
		return must_strdup(path);
	return must_format("%s on descriptor %u", key_kind(key) == OBJECT_PIPE ? "pipe" : "file", fd);
}

// A pipe that is one program's standard output and another's standard input is best known by the two. Takes `name`.
static char *name_pipeline(struct event_reader *reader, const struct writer *writer, const struct event *event,
			   char *name)
{
	uint64_t program = map_get(&reader->programs_by_image, writer->identity.image, 0);
	map_set(&reader->pipe_ends, event->object, event->number == STDIN_FILENO, program);
	uint64_t from = map_get(&reader->pipe_ends, event->object, false);
	uint64_t to = map_get(&reader->pipe_ends, event->object, true);
	const char *path = reader->payload.text + sizeof reader->payload.descriptor;
	if (!from || !to)
		return name;
	free(name);
	return must_format("%s (from %s to %s)", *path ? path : "pipe", reader->programs.texts.items[from - 1],
			   reader->programs.texts.items[to - 1]);
}

void objects_describe(struct event_reader *reader, struct writer *writer, const struct event *event)
{
	const struct event_descriptor *details = &reader->payload.descriptor;
	if (event->detail < OBJECT_PIPE || event->detail >= OBJECT_LABEL)
		return;
	char *name = name_descriptor(reader->payload.text + sizeof *details, event->number, event->object);
	if (event->detail == OBJECT_PIPE && event->number <= STDERR_FILENO)
		name = name_pipeline(reader, writer, event, name);
	struct record_object object = { .id = map_get(&reader->descriptors, event->object, 0),
					.kind = event->detail,
					.name = name,
					.capacity =
						details->capacity_bytes < UINT32_MAX ? details->capacity_bytes : 0 };
	if (!object.id) {
		object.id = find_descriptor(reader, object, event->object);
	} else if (object.kind == OBJECT_PIPE || object.kind == OBJECT_SOCKET) {
		// A pipe keeps the name that says which standard stream it is.
		object.name = object.kind == OBJECT_PIPE && event->number > 2 ? NULL : name;
		tracker_put(reader->tracker, &(struct record){ .kind = RECORD_OBJECT, .object = object });
	}
	free(name);
	if (details->role == SOCKET_CONNECTED || details->role == SOCKET_ACCEPTED)
		match_end(reader, (struct loose_end){ details->connection, (uint32_t)object.id, (uint32_t)details->role,
						      writer->next_ns });
}
