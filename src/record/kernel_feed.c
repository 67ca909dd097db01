#include "record/kernel_feed.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "record/proc.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

// One record of the kernel's.
struct event {
	struct perf_event_header header;
	int32_t pid, tid;
	uint32_t cpu, counter;
	int64_t time_ns;
	struct cursor body; // Without the header, the thread and the time.
};

// The place reached in one ring.
struct reader {
	struct perf_ring *ring;
	uint64_t tail, head;
	struct event next; // Without its body.
};

enum {
	// Process, thread and time: the start of a sample, and the end of any other record.
	IDENTITY_BYTES = 16,
	// More than a sample holds besides its stack.
	SAMPLE_HEAD_BYTES = 512,
};

// Records and rings are made of whole words, so a word never wraps.
static uint64_t word_at(const struct perf_ring *ring, uint64_t position)
{
	uint64_t word;
	memcpy(&word, ring->data + (position & (ring->data_bytes - 1)), sizeof word);
	return word;
}

// Looks at the ring's next record. False if it has none up to that time.
static bool peek(struct reader *reader, const struct tracker *tracker, int64_t until_ns)
{
	if (reader->tail >= reader->head)
		return false;
	struct event *next = &reader->next;
	uint64_t header = word_at(reader->ring, reader->tail);
	memcpy(&next->header, &header, sizeof header);
	bool is_sample = next->header.type == PERF_RECORD_SAMPLE;
	uint64_t identity = reader->tail + (is_sample ? sizeof header : (size_t)next->header.size - IDENTITY_BYTES);
	uint64_t ids = word_at(reader->ring, identity);
	next->pid = (int32_t)ids;
	next->tid = (int32_t)(ids >> 32);
	next->time_ns =
		tracker_time_ns(tracker, (int64_t)word_at(reader->ring, identity + 8) + reader->ring->clock_offset_ns);
	next->cpu = reader->ring->cpu;
	next->counter = reader->ring->counter;
	return next->time_ns <= until_ns;
}

// `spare` receives a record that wraps round the ring's end.
static struct cursor body_of(const struct reader *reader, uint8_t spare[UINT16_MAX])
{
	const struct perf_ring *ring = reader->ring;
	const struct perf_event_header *header = &reader->next.header;
	size_t skipped_bytes = sizeof *header + (header->type == PERF_RECORD_SAMPLE ? IDENTITY_BYTES : 0);
	size_t size_bytes = header->size - sizeof *header - IDENTITY_BYTES;
	size_t offset = (reader->tail + skipped_bytes) & (ring->data_bytes - 1), room_bytes = ring->data_bytes - offset;
	if (size_bytes <= room_bytes)
		return cursor_over(ring->data + offset, size_bytes);
	memcpy(spare, ring->data + offset, room_bytes);
	memcpy(spare + room_bytes, ring->data, size_bytes - room_bytes);
	return cursor_over(spare, size_bytes);
}

static const char *text_of(struct cursor *body)
{
	return !body->overrun && memchr(body->next, '\0', body->left_bytes) ? (const char *)body->next : "";
}

static void read_sample(const struct perf_rings *rings, struct tracker *tracker, uint32_t thread, struct event *event)
{
	struct cursor *body = &event->body;
	uint64_t abi = cursor_u64(body);
	enum thread_role role = event->counter ? THREAD_NATIVE : tracker_role(tracker, thread);
	if (abi == PERF_SAMPLE_REGS_ABI_NONE || role == THREAD_JAVA)
		return;
	uint64_t words[64];
	for (int i = 0, count = __builtin_popcountll(unwind_perf_mask(UNWIND_HOST)); i < count; i++)
		words[i] = cursor_u64(body);
	struct unwind_registers registers;
	unwind_registers_from_perf(&registers, UNWIND_HOST, words);
	uint64_t room_bytes = cursor_u64(body);
	const uint8_t *stack = cursor_take(body, room_bytes);
	uint64_t copied_bytes = room_bytes ? cursor_u64(body) : 0;
	if (body->overrun || copied_bytes > room_bytes)
		return;
	// The unwinder knows only 64-bit stacks.
	if (abi != PERF_SAMPLE_REGS_ABI_64)
		copied_bytes = 0;

	uint32_t space = tracker_space(tracker, thread, event->time_ns);
	struct stack_copy copy = { thread, space, event->time_ns, &registers, stack, copied_bytes };
	bool is_anchor = room_bytes > rings->attributes.sample_stack_user;
	struct unwound unwound = { 0 };
	if (role == THREAD_NATIVE)
		unwound = tracker_unwind(tracker, &copy, is_anchor || event->counter ? USE_EXTRA : USE_SAMPLE);
	enum record_kind kind = event->counter ? RECORD_OVERFLOW : is_anchor ? RECORD_ANCHOR : RECORD_SAMPLE;
	struct record record = { kind, thread, .time_ns = event->time_ns };
	if (event->counter)
		record.overflow = (struct record_overflow){ event->counter, unwound.stack, unwound.base };
	else if (is_anchor)
		record.anchor = (struct record_anchor){ unwound.stack, unwound.base };
	else
		record.sample = (struct record_sample){ unwound.stack, .base = unwound.base };
	tracker_put(tracker, &record);
}

static void read_fork(struct tracker *tracker, struct event *event)
{
	int32_t pid = (int32_t)cursor_u32(&event->body);
	cursor_u32(&event->body); // The parent's process.
	int32_t tid = (int32_t)cursor_u32(&event->body);
	tracker_started(tracker, pid, tid, event->tid, event->time_ns);
}

// One thread may rename another.
static void read_name(struct tracker *tracker, uint32_t thread, struct event *event)
{
	cursor_u32(&event->body); // The process.
	uint32_t named = tracker_thread(tracker, (int32_t)cursor_u32(&event->body), event->time_ns);
	if (event->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		tracker_executed(tracker, thread, event->time_ns);
	if (named)
		tracker_put(tracker,
			    &(struct record){ RECORD_NAME, named, event->time_ns, .name.text = text_of(&event->body) });
}

// False if the mapping replaces another and the runtime's feed has not come as far as the event.
static bool read_mapping(struct tracker *tracker, uint32_t thread, struct event *event, int64_t from_ns)
{
	struct cursor *body = &event->body;
	struct tracker_mapping mapping = { 0 };
	cursor_u64(body); // The process and the thread.
	mapping.live_address = cursor_u64(body);
	mapping.size_bytes = cursor_u64(body);
	mapping.offset_bytes = cursor_u64(body);
	uint32_t device_major = cursor_u32(body);
	mapping.device = makedev(device_major, cursor_u32(body));
	mapping.inode = cursor_u64(body);
	cursor_u64(body); // The inode's generation.
	mapping.is_executable = cursor_u32(body) & PROT_EXEC;
	mapping.is_shared = cursor_u32(body) & MAP_SHARED;
	mapping.path = text_of(body);

	uint32_t space = tracker_space(tracker, thread, event->time_ns);
	if (event->time_ns > from_ns && tracker_would_replace(tracker, space, &mapping))
		return false;
	tracker_mapped(tracker, space, &mapping);
	return true;
}

static void read_loss(struct tracker *tracker, struct event *event)
{
	cursor_u64(&event->body); // The event's id.
	struct record_lost lost = { .count = cursor_u64(&event->body) };
	tracker_put(tracker, &(struct record){ RECORD_LOST, .time_ns = event->time_ns, .lost = lost });
}

static void read_throttling(struct perf_rings *rings, struct tracker *tracker)
{
	const char *text = "the kernel took fewer samples than were asked for; record with a lower --rate, or run "
			   "`sudo sysctl kernel.perf_event_max_sample_rate=100000`";
	if (!rings->was_throttled)
		tracker_put(tracker, &(struct record){ RECORD_NOTE, .note.text = text });
	rings->was_throttled = true;
}

// False if the event must wait for the runtime's feed.
static bool read_thread_event(const struct perf_rings *rings, struct tracker *tracker, struct event *event,
			      int64_t from_ns)
{
	uint32_t type = event->header.type;
	uint32_t thread = tracker_live_thread(tracker, event->pid, event->tid, event->time_ns);
	if (type == PERF_RECORD_SWITCH) {
		bool is_preempted = event->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
		if (event->header.misc & PERF_RECORD_MISC_SWITCH_OUT)
			tracker_switched_off(tracker, thread, event->cpu, is_preempted, event->time_ns);
		else
			tracker_switched_on(tracker, thread, event->cpu, event->time_ns);
		return true;
	}

	tracker_seen_running(tracker, thread, event->cpu, event->time_ns);
	if (type == PERF_RECORD_SAMPLE)
		read_sample(rings, tracker, thread, event);
	else if (type == PERF_RECORD_FORK)
		read_fork(tracker, event);
	else if (type == PERF_RECORD_EXIT)
		tracker_exited(tracker, thread, event->time_ns);
	else if (type == PERF_RECORD_COMM)
		read_name(tracker, thread, event);
	else if (type == PERF_RECORD_MMAP2)
		return read_mapping(tracker, thread, event, from_ns);
	return true;
}

// Restores a binary heap, earliest first, after its entry `at` has become later.
static void sift_down(struct reader *heap, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1].next.time_ns < heap[child].next.time_ns;
		if (heap[at].next.time_ns <= heap[child].next.time_ns)
			return;
		struct reader later = heap[at];
		heap[at] = heap[child];
		heap[child] = later;
	}
}

// Fills the heap with the rings that have a record up to that time, and returns how many.
static size_t begin_reading(struct reader *heap, struct perf_rings *rings, struct tracker *tracker, int64_t until_ns)
{
	size_t count = 0;
	vec_each(ring, &rings->rings) {
		// Pairs with the kernel's barrier before it moves the head: the records below it are whole.
		uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
		heap[count] = (struct reader){ .ring = ring, .tail = ring->page->data_tail, .head = head };
		ring->has_overflowed |= head - heap[count].tail +
						(ring->counter ? COUNTER_STACK_BYTES : rings->request.stack_bytes) +
						SAMPLE_HEAD_BYTES >
					ring->data_bytes;
		count += peek(&heap[count], tracker, until_ns);
	}
	for (size_t at = count / 2; at-- > 0;)
		sift_down(heap, count, at);
	return count;
}

// A record's cause is in its ring before the record is stamped. So once the heads are read after `until_ns`, merging
// by time never passes on a sample before its mapping, or a thread before its start.
int64_t kernel_feed_drain(struct perf_rings *rings, struct tracker *tracker, int64_t from_ns, int64_t until_ns)
{
	struct reader *heap = must_calloc(rings->rings.count, sizeof *heap);
	_Alignas(8) uint8_t spare[UINT16_MAX];
	bool has_lost = false;
	for (size_t count = begin_reading(heap, rings, tracker, until_ns); count; sift_down(heap, count, 0)) {
		struct reader *first = &heap[0];
		struct event *event = &first->next;
		event->body = body_of(first, spare);
		if (event->header.type == PERF_RECORD_LOST) {
			read_loss(tracker, event);
			first->ring->has_overflowed = false;
			has_lost = true;
		} else if (event->header.type == PERF_RECORD_THROTTLE || event->header.type == PERF_RECORD_UNTHROTTLE) {
			read_throttling(rings, tracker);
		} else if (event->tid > 0 &&
			   !read_thread_event(rings, tracker, event, from_ns)) { // A reaped thread has no id.
			until_ns = event->time_ns;
			break;
		}
		first->tail += event->header.size;
		// Pairs with the kernel's reading of the tail: we are done with the bytes that it may now reuse.
		__atomic_store_n(&first->ring->page->data_tail, first->tail, __ATOMIC_RELEASE);
		if (!peek(first, tracker, until_ns))
			*first = heap[--count];
	}
	free(heap);
	if (has_lost)
		tracker_reread_mappings(tracker);
	return until_ns;
}

void kernel_feed_finish(const struct perf_rings *rings, struct tracker *tracker, int64_t time_ns)
{
	vec_each(ring, &rings->rings)
		if (ring->has_overflowed)
			tracker_put(tracker, &(struct record){ RECORD_LOST, .time_ns = time_ns, .lost.count = 1 });
}

static void describe_thread(struct tracker *tracker, int32_t pid, int32_t tid)
{
	uint32_t thread = tracker_started(tracker, pid, tid, 0, 0);
	char *name = proc_read(NULL, "/proc/%d/task/%d/comm", pid, tid);
	if (name) {
		name[strcspn(name, "\n")] = '\0';
		tracker_put(tracker, &(struct record){ RECORD_NAME, thread, .name.text = name });
	}
	free(name);
	char *command = tid == pid ? proc_command(pid) : NULL;
	if (command)
		tracker_put(tracker, &(struct record){ RECORD_EXEC, thread, .exec.command = command });
	free(command);
}

struct error *kernel_feed_attach(struct perf_rings *rings, struct tracker *tracker, int32_t pid)
{
	u32_vec tids = proc_list("/proc/%d/task", pid);
	int32_t attached_tid = 0;
	int failure = 0;
	for (size_t i = 0; i < tids.count && !failure; i++) {
		int32_t tid = (int32_t)tids.items[i];
		int number = perf_rings_attach(rings, tid);
		if (!number)
			describe_thread(tracker, pid, attached_tid = tid);
		else if (number != ESRCH)
			failure = number;
	}
	vec_deinit(&tids);
	if (failure || !attached_tid) {
		struct error *error = error_from_errno(failure ? failure : ESRCH, "cannot attach to process %d", pid);
		if (failure == EMFILE)
			return error_with_remedy(error,
						 "it takes a descriptor for each thread and CPU; raise `ulimit -Hn`");
		return failure ? error_with_remedy(error, "run taut as the process's owner or as root") : error;
	}
	proc_report_mappings(attached_tid, tracker,
			     tracker_space(tracker, tracker_thread(tracker, attached_tid, 0), 0));
	return NULL;
}
