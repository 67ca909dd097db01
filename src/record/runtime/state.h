// What the parts of the event reader share.
#pragma once

#include "base/cursor.h"
#include "base/string_set.h"
#include "format/routines.h"
#include "record/java/feed.h"
#include "record/runtime/reader.h"

enum {
	MAX_OPEN_WAITS = 4, // A wait, and those of signal handlers that interrupted it.
};

// One address space, while any of its writers is remembered.
struct image {
	uint32_t space, writer_count;
	int64_t end_ns;         // When it began to exit, or 0.
	struct map objects;     // (address, kind) to the object, for memory that is its own.
	struct map pthreads;    // pthread_t to thread.
	struct map early_names; // pthread_t to one more than an index into the labels.
	struct methods methods;
	struct unwind_span jvm_code; // Empty unless the agent is there.
};

struct open_wait {
	uint32_t number;
	int64_t time_ns;
	struct record_wait record;
	uint64_t pthread;
};

// One that the JVM's agent has given for the next sample or wait.
struct java_stack {
	u32_vec frames;
	bool is_pending, is_whole;
};

struct writer {
	uint32_t number, next_sequence;
	u32_vec chunks; // Those not yet read to their end, latest first.
	bool is_unsorted;
	struct event next;
	int64_t next_ns;

	uint32_t thread; // 0 until its first event.
	struct image *image;
	struct event_begin identity;
	int64_t last_ns, measured_ns, checked_ns; // Its last deed, sample or clock reading, and check for life.
	bool has_ended, ends_process;             // By its own word.
	bool has_exited;                          // As far as the tracker is concerned.
	bool is_gone;                             // The thread can write no more.
	int64_t gone_ns;

	struct open_wait waits[MAX_OPEN_WAITS];
	uint32_t wait_count;
	bool is_waiting; // The last of `waits` has had no resume yet.

	struct counted_tree *counted; // Or NULL.

	VEC(uint8_t) stack_bytes;
	struct unwind_registers registers; // `known` is 0 unless a whole copy is waiting to be used.

	struct {
		uint32_t class; // The one whose methods are being described.
		struct java_stack sample, wait;
	} java;
};

struct chunk_state {
	bool is_collected;
	uint32_t sequence, read_bytes;
	uint64_t drain; // The one that collected it.
};

// A socket whose other end has not been seen.
struct loose_end {
	uint64_t connection;
	uint32_t object, role;
	int64_t time_ns;
};

struct event_reader {
	struct java_feed *java; // May be NULL.
	struct shared_memory *shared;
	const struct ticks *ticks;
	struct tracker *tracker;
	bool reports_threads;
	int64_t origin_ns; // CLOCK_MONOTONIC at the trace's time zero.
	int64_t until_ns, wall_clock_ahead_ns;
	uint64_t drain_count, damaged_count;

	struct chunk_state chunks[CHUNK_COUNT];
	VEC(struct writer *) writers, heap;
	struct map writers_by_number, images_by_space;
	struct map begun;           // A thread to the number of its latest writer, while that is remembered.
	struct map foreign_threads; // (namespace, tid) to thread, outside the recorder's PID namespace.

	struct map shared_objects, descriptors;
	// To one more than an index into `programs`. A pipe's end is its key and whether it is a standard input.
	struct map programs_by_image, pipe_ends;
	struct string_set labels, notes, programs;
	u32_vec label_objects;
	VEC(struct loose_end) loose_ends;
	uint32_t highest_stack, next_way;
	uint32_t routines[ROUTINE_COUNT]; // Their objects.
	uint64_t unix_ns;                 // At time zero, as the first rank was told.

	struct {
		struct counts_memory *memory;
		uint32_t slab_count;
		uint64_t context_count;
	} counts;

	// A private copy of the event's payload, followed by a zero byte.
	union {
		char text[EVENT_MAX_PAYLOAD_BYTES + 1];
		struct event_begin begin;
		struct event_mapping mapping;
		struct event_registers registers;
		struct event_batch batch;
		struct event_wait wait;
		struct event_descriptor descriptor;
		struct event_fork fork;
		struct jvm_line lines[JVM_MAX_LINES];
		uint64_t sites[EVENT_MAX_PAYLOAD_BYTES / sizeof(uint64_t)];
		uint64_t word;
	} payload;
};

// The trace's time for a stamp, no later than the present drain reaches.
static inline int64_t reader_time_ns(const struct event_reader *reader, uint64_t stamp)
{
	int64_t time_ns = ticks_to_ns(reader->ticks, stamp) - reader->origin_ns;
	return time_ns < 0 ? 0 : time_ns > reader->until_ns ? reader->until_ns : time_ns;
}

// Adds a record of the writer's thread, at the time of its last event.
static inline void reader_put(struct event_reader *reader, const struct writer *writer, struct record *record)
{
	record->thread = writer->thread;
	record->time_ns = writer->last_ns;
	tracker_put(reader->tracker, record);
}

// chunks.c: finds new chunks and their writers, and returns how many chunks are full.
size_t chunks_collect(struct event_reader *reader);
// Loads the header of the writer's next event, if it has one. Frees the chunks that it passes.
bool chunks_peek(struct event_reader *reader, struct writer *writer);
// Copies that event's payload and steps over it.
void chunks_take(struct event_reader *reader, struct writer *writer);
// The bytes from that event to the last that its chunk has so far. The program can still change them.
struct cursor chunks_rest(struct event_reader *reader, const struct writer *writer);
void chunks_skip(struct event_reader *reader, const struct writer *writer, size_t size_bytes);

// threads.c.
void threads_begin(struct event_reader *reader, struct writer *writer, const struct event *event);
void threads_handle(struct event_reader *reader, struct writer *writer, const struct event *event);
// The thread that the writer knows by this id, or 0.
uint32_t threads_find(struct event_reader *reader, const struct writer *writer, uint64_t tid);
bool threads_has_ended(const struct event_reader *reader, uint32_t thread);
// The thread of a process that it has made since `since_ns`, and for one that it has just reaped.
uint32_t threads_spawned(struct event_reader *reader, const struct writer *writer, uint64_t pid, int64_t since_ns);
uint32_t threads_reaped(struct event_reader *reader, const struct writer *writer, uint64_t pid);
// Before a drain, asks the kernel which writers are gone. After it, reports their exits and forgets them.
void threads_check(struct event_reader *reader);
void threads_retire(struct event_reader *reader);
void writer_destroy(struct event_reader *reader, struct writer *writer);

// objects.c: these define what they have not met before.
uint32_t objects_find(struct event_reader *reader, struct writer *writer, unsigned kind, uint64_t address_or_key);
uint32_t objects_label(struct event_reader *reader, const char *name);
uint32_t objects_site(struct event_reader *reader, struct writer *writer, uint64_t return_address);
void objects_describe(struct event_reader *reader, struct writer *writer, const struct event *event);
void objects_pair(struct event_reader *reader, uint32_t a, uint32_t b);

// counts.c. All but the first do nothing for a writer without a tree.
void counts_handle(struct event_reader *reader, struct writer *writer, const struct event *event, int64_t time_ns);
// Finds the frames of the tree's addresses, while their mappings are still known.
void counts_name(struct event_reader *reader, struct writer *writer);
// Writes its records. The slabs of one that `is_abandoned` are freed.
void counts_harvest(struct event_reader *reader, struct writer *writer, int64_t end_ns, bool is_abandoned);
void counts_forget(struct writer *writer);

// messages.c.
uint32_t messages_routine(struct event_reader *reader, uint64_t routine);
void messages_add(struct event_reader *reader, struct writer *writer, const struct event *event, int64_t time_ns);
// Takes the brief calls that the writer's chunk has next, each as a whole. Returns whether there was any.
bool messages_take_calls(struct event_reader *reader, struct writer *writer);

static inline bool is_message_call(const struct event *event)
{
	return event->kind == EVENT_WAIT && event->detail == OBJECT_ROUTINE;
}

static inline bool is_in_mpi(const struct writer *writer)
{
	return writer->is_waiting && writer->waits[writer->wait_count - 1].record.call == CALL_MESSAGE;
}

// copies.c. Whether a wait's stack is that of its shape, with nothing to unwind.
static inline bool copies_knows_stack(const struct event_reader *reader, const struct writer *writer,
				      uint32_t shape_stack)
{
	return shape_stack && shape_stack <= reader->highest_stack && !writer->registers.known;
}
void copies_add(struct event_reader *reader, struct writer *writer, const struct event *event);
struct unwound copies_unwind_sample(struct event_reader *reader, struct writer *writer, const struct event *event,
				    int64_t time_ns);
struct unwound copies_unwind_wait(struct event_reader *reader, struct writer *writer, uint64_t site,
				  uint32_t shape_stack);

// jvm.c.
void jvm_handle(struct event_reader *reader, struct writer *writer, const struct event *event, int64_t time_ns);
uint32_t jvm_frame(struct event_reader *reader, struct writer *writer, uint64_t site);
// False unless the stack is pending. If `address` is in a file's code, that is its innermost frame.
bool jvm_take_stack(struct event_reader *reader, struct writer *writer, struct java_stack *stack, uint64_t address,
		    struct unwound *unwound);

// tasks.c.
void tasks_handle(struct event_reader *reader, struct writer *writer, const struct event *event, int64_t time_ns);

// waits.c.
void waits_begin(struct event_reader *reader, struct writer *writer, const struct event *event);
void waits_resume(struct event_reader *reader, struct writer *writer, const struct event *event, int64_t time_ns);
// The thread does something else, so a signal handler or a cancellation has broken into its wait.
void waits_interrupt(struct event_reader *reader, struct writer *writer);
