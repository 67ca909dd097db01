// Ties each writer to a thread of the trace, and finds out when it is gone.
#include "base/duration.h"
#include "base/memory.h"
#include "record/command_line.h"
#include "record/runtime/state.h"
#include "record/tracker_owner.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

enum {
	ID_BITS = 22, // The kernel's ids are no wider.
	CLOCK_SLACK_NS = 2000,
};
#define CHECK_INTERVAL_NS (100 * MILLISECOND_NS)
#define LAST_DESTRUCTORS_NS (5 * MILLISECOND_NS)
#define FORGET_AFTER_NS SECOND_NS

// Without perf events, the ids that the recorder would see for another namespace's threads are unknown. They get ids
// above any real one.
static int32_t tracker_id(uint64_t namespace, uint64_t id)
{
	return (int32_t)((namespace ? namespace % 511 + 1 : 0) << ID_BITS | id % (1U << ID_BITS));
}

static uint32_t find(struct event_reader *reader, uint64_t namespace, uint64_t tid, int64_t time_ns)
{
	if (namespace && !reader->reports_threads)
		return map_get(&reader->foreign_threads, namespace, tid);
	return tid ? tracker_thread(reader->tracker, tracker_id(namespace, tid), time_ns) : 0;
}

uint32_t threads_find(struct event_reader *reader, const struct writer *writer, uint64_t tid)
{
	return find(reader, writer->identity.namespace, tid, writer->last_ns);
}

bool threads_has_ended(const struct event_reader *reader, uint32_t thread)
{
	uint64_t writer = map_get(&reader->writers_by_number, map_get(&reader->begun, thread, 0), 0);
	return !writer || ((const struct writer *)writer)->has_ended; // NOLINT(performance-no-int-to-ptr)
}

static bool is_in_process(const struct writer *writer, uint64_t namespace, uint64_t pid)
{
	return writer->thread && writer->identity.namespace == namespace && writer->identity.pid == pid;
}

static int64_t later(int64_t a_ns, int64_t b_ns)
{
	return a_ns > b_ns ? a_ns : b_ns;
}

// A thread that did not see its own end was ended by its process's exit, or else killed, by `gone_ns` at the latest.
static void report_exit(struct event_reader *reader, struct writer *writer)
{
	int64_t time_ns = later(writer->last_ns, writer->measured_ns);
	if (reader->reports_threads && writer->thread && !writer->has_exited)
		tracker_exited(reader->tracker, writer->thread,
			       writer->has_ended ? time_ns : later(time_ns, writer->image->end_ns ?: writer->gone_ns));
	writer->has_exited = true;
}

static void mark_gone(struct writer *writer, int64_t time_ns)
{
	writer->gone_ns = writer->is_gone && writer->gone_ns < time_ns ? writer->gone_ns : time_ns;
	writer->is_gone = true;
}

// Ends the writers of a process that has been reaped or has called exec, which the thread `survivor` outlives.
static void end_process(struct event_reader *reader, uint64_t namespace, uint64_t pid, uint32_t survivor,
			int64_t time_ns)
{
	vec_each(entry, &reader->writers) {
		struct writer *writer = *entry;
		if (!is_in_process(writer, namespace, pid))
			continue;
		mark_gone(writer, time_ns);
		writer->has_exited |= writer->thread == survivor;
		report_exit(reader, writer);
	}
}

uint32_t threads_reaped(struct event_reader *reader, const struct writer *writer, uint64_t pid)
{
	uint32_t child = threads_find(reader, writer, pid);
	if (!child || is_in_process(writer, writer->identity.namespace, pid))
		return 0;
	end_process(reader, writer->identity.namespace, pid, 0, writer->last_ns);
	if (reader->reports_threads) // It may have run without the runtime.
		tracker_exited(reader->tracker, child, writer->last_ns);
	return child;
}

// A spawned process is announced both by its parent and by itself, in either order.
static uint32_t find_or_start(struct event_reader *reader, const struct event_begin *identity, int64_t made_ns,
			      int64_t now_ns)
{
	const struct event_parent *parent = &identity->parent;
	uint32_t maker = find(reader, parent->namespace, parent->tid, made_ns);
	if (!reader->reports_threads && !identity->namespace)
		return find(reader, 0, identity->tid, now_ns);
	if (!reader->reports_threads) {
		uint32_t thread = maker ? tracker_child(reader->tracker, maker, made_ns - CLOCK_SLACK_NS) : 0;
		map_set(&reader->foreign_threads, identity->namespace, identity->tid, thread);
		return thread;
	}
	int32_t tid = tracker_id(identity->namespace, identity->tid);
	if (parent->origin != ORIGIN_THREAD && tracker_is_live(reader->tracker, tid) &&
	    (parent->origin != ORIGIN_FORK || tracker_thread(reader->tracker, tid, now_ns) > maker))
		return tracker_thread(reader->tracker, tid, now_ns);
	return tracker_started(reader->tracker, tracker_id(identity->namespace, identity->pid), tid,
			       parent->tid ? tracker_id(parent->namespace, parent->tid) : 0, made_ns);
}

uint32_t threads_spawned(struct event_reader *reader, const struct writer *writer, uint64_t pid, int64_t since_ns)
{
	uint32_t known = threads_find(reader, writer, pid);
	if (known > writer->thread && (!reader->reports_threads || map_get(&reader->begun, known, 0)))
		return known;
	struct event_begin identity = { .namespace = writer->identity.namespace,
					.pid = (uint32_t)pid,
					.tid = (uint32_t)pid };
	identity.parent = (struct event_parent){ ORIGIN_SPAWN, writer->identity.namespace, writer->identity.tid, 0 };
	return pid ? find_or_start(reader, &identity, since_ns, writer->last_ns) : 0;
}

static uint32_t follow_exec(struct event_reader *reader, const struct writer *writer, int64_t exec_ns)
{
	const struct event_begin *identity = &writer->identity;
	uint32_t thread = find(reader, identity->namespace, identity->parent.tid, exec_ns);
	end_process(reader, identity->namespace, identity->pid, thread, exec_ns);
	if (reader->reports_threads)
		return tracker_live_thread(reader->tracker, tracker_id(identity->namespace, identity->pid),
					   tracker_id(identity->namespace, identity->tid), exec_ns);
	if (!identity->namespace)
		return thread;
	map_set(&reader->foreign_threads, identity->namespace, identity->tid, thread);
	return thread;
}

static struct image *join_image(struct event_reader *reader, uint32_t space)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	struct image *image = (struct image *)map_get(&reader->images_by_space, space, 0);
	if (!image) {
		image = must_calloc(1, sizeof *image);
		image->space = space;
		map_set(&reader->images_by_space, space, 0, (uintptr_t)image);
	}
	image->writer_count++;
	return image;
}

void threads_begin(struct event_reader *reader, struct writer *writer, const struct event *event)
{
	const struct event_begin *identity = &writer->identity;
	writer->identity = reader->payload.begin;
	uint64_t origin = identity->parent.origin;
	int64_t made_ns = identity->parent.ticks ? reader_time_ns(reader, identity->parent.ticks) : writer->last_ns;
	made_ns = made_ns < writer->last_ns ? made_ns : writer->last_ns;
	uint32_t thread = origin == ORIGIN_EXEC ? follow_exec(reader, writer, made_ns)
						: find_or_start(reader, identity, made_ns, writer->last_ns);
	if (!thread)
		return;
	if (reader->reports_threads && (origin == ORIGIN_EXEC || origin == ORIGIN_SPAWN || origin == ORIGIN_LAUNCH))
		tracker_executed(reader->tracker, thread, writer->last_ns);
	writer->thread = thread;
	writer->checked_ns = writer->last_ns;
	writer->image = join_image(reader, tracker_space(reader->tracker, thread, writer->last_ns));
	map_set(&writer->image->pthreads, event->object, 0, thread);
	map_set(&reader->begun, thread, 0, writer->number);
	if (event->site >= writer->image->jvm_code.start && event->site < writer->image->jvm_code.end)
		tracker_set_role(reader->tracker, thread, THREAD_OF_JVM);
	uint32_t function = event->site ? tracker_frame(reader->tracker, writer->image->space, event->site) : 0;
	reader_put(reader, writer, &(struct record){ RECORD_ENTRY, .entry.function = function });
	uint64_t name = map_get(&writer->image->early_names, event->object, 0);
	map_set(&writer->image->early_names, event->object, 0, 0);
	if (name)
		reader_put(reader, writer,
			   &(struct record){ RECORD_NAME, .name.text = reader->labels.texts.items[name - 1] });
}

static void put_arguments(struct event_reader *reader, struct writer *writer, const struct event *event)
{
	VEC(char *) arguments = { 0 };
	for (char *at = reader->payload.text; at < reader->payload.text + event->payload_bytes; at += strlen(at) + 1)
		vec_push(&arguments, at);
	if (event->detail)
		vec_push(&arguments, "...");
	vec_push(&arguments, NULL);
	map_set(&reader->programs_by_image, writer->identity.image, 0,
		string_set_index(&reader->programs, basename(reader->payload.text)) + 1);
	char *command = command_line_quote(arguments.items);
	// The recorder has written the command that it launched.
	if (writer->identity.parent.origin != ORIGIN_LAUNCH)
		reader_put(reader, writer, &(struct record){ RECORD_EXEC, .exec.command = command });
	free(command);
	vec_deinit(&arguments);
}

static void put_mapping(struct event_reader *reader, struct writer *writer, const struct event *event)
{
	const struct event_mapping *seen = &reader->payload.mapping;
	struct tracker_mapping mapping = { .live_address = event->object,
					   .size_bytes = seen->size_bytes,
					   .offset_bytes = seen->offset_bytes,
					   .device = seen->device,
					   .inode = seen->inode,
					   .is_executable = seen->is_executable,
					   .is_shared = seen->is_shared,
					   .path = reader->payload.text + sizeof *seen };
	tracker_mapped(reader->tracker, writer->image->space, &mapping);
}

void threads_handle(struct event_reader *reader, struct writer *writer, const struct event *event)
{
	if (event->kind == EVENT_END) {
		writer->has_ended = true;
		writer->ends_process = event->detail;
		if (event->detail)
			writer->image->end_ns = writer->last_ns;
	} else if (event->kind == EVENT_ARGUMENTS) {
		put_arguments(reader, writer, event);
	} else if (event->kind == EVENT_MAPPING && reader->reports_threads) {
		put_mapping(reader, writer, event);
	} else if (event->kind == EVENT_NAME) {
		uint32_t thread = event->object ? map_get(&writer->image->pthreads, event->object, 0) : writer->thread;
		struct record record = { RECORD_NAME, thread, writer->last_ns, .name.text = reader->payload.text };
		if (thread)
			tracker_put(reader->tracker, &record);
		else // It has been named before it has begun.
			map_set(&writer->image->early_names, event->object, 0,
				string_set_index(&reader->labels, reader->payload.text) + 1);
	}
}

static bool no_longer_exists(const struct event_begin *identity)
{
	// Signal 0 is not sent: it only asks.
	return !identity->namespace && tgkill((pid_t)identity->pid, (pid_t)identity->tid, 0) != 0 && errno == ESRCH;
}

void threads_check(struct event_reader *reader)
{
	vec_each(entry, &reader->writers) {
		struct writer *writer = *entry;
		if (!writer->thread || writer->is_gone ||
		    reader->until_ns - later(writer->checked_ns, writer->measured_ns) < CHECK_INTERVAL_NS)
			continue;
		writer->checked_ns = reader->until_ns;
		if (no_longer_exists(&writer->identity))
			mark_gone(writer, reader->until_ns);
	}
}

void writer_destroy(struct event_reader *reader, struct writer *writer)
{
	struct image *image = writer->image;
	if (image && !--image->writer_count) {
		map_set(&reader->images_by_space, image->space, 0, 0);
		map_deinit(&image->objects);
		map_deinit(&image->pthreads);
		map_deinit(&image->early_names);
		java_feed_keep_methods(reader->java, writer->identity.pid, &image->methods);
		methods_deinit(&image->methods);
		free(image);
	}
	map_set(&reader->writers_by_number, writer->number, 0, 0);
	if (map_get(&reader->begun, writer->thread, 0) == writer->number)
		map_set(&reader->begun, writer->thread, 0, 0);
	counts_forget(writer);
	vec_deinit(&writer->chunks);
	vec_deinit(&writer->stack_bytes);
	vec_deinit(&writer->java.sample.frames);
	vec_deinit(&writer->java.wait.frames);
	free(writer);
}

// Returns whether the writer can be forgotten.
static bool retire(struct event_reader *reader, struct writer *writer)
{
	bool is_read = !chunks_peek(reader, writer);
	if (!writer->thread)
		return !writer->chunks.count;
	// One that has said goodbye is asked after at once. It may still write, so the answer counts only if it has
	// not.
	bool is_leaving = writer->has_ended || writer->image->end_ns;
	if (is_read && is_leaving && !writer->is_gone && reader->reports_threads &&
	    no_longer_exists(&writer->identity)) {
		mark_gone(writer, reader->until_ns);
		is_read = !chunks_peek(reader, writer);
	}
	// The first thread lingers as a zombie, and those of other namespaces cannot be asked after.
	int64_t idle_ns = reader->until_ns - writer->last_ns;
	bool has_left = writer->has_ended && !writer->ends_process;
	if (is_read && (writer->is_gone || (has_left && idle_ns > LAST_DESTRUCTORS_NS)))
		report_exit(reader, writer);
	if (is_read && (writer->is_gone || (has_left && idle_ns > CHECK_INTERVAL_NS)))
		counts_harvest(reader, writer, later(writer->last_ns, writer->image->end_ns ?: writer->gone_ns),
			       writer->is_gone);
	else if (writer->image->end_ns && reader->until_ns - writer->image->end_ns > CHECK_INTERVAL_NS)
		counts_name(reader, writer);
	return !writer->chunks.count &&
	       ((writer->is_gone && writer->gone_ns < reader->until_ns) || (has_left && idle_ns > FORGET_AFTER_NS));
}

void threads_retire(struct event_reader *reader)
{
	size_t kept_count = 0;
	vec_each(writer, &reader->writers) {
		if (retire(reader, *writer))
			writer_destroy(reader, *writer);
		else
			reader->writers.items[kept_count++] = *writer;
	}
	reader->writers.count = kept_count;
}
