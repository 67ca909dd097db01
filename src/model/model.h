// One run, as a graph of who waited for whom. It knows no file format. Threads and objects are numbered from 1, and
// entry 0 of their lists is empty. Once loaded, a model is only read, so any number of threads may share it.
#pragma once

#include "format/records.h" // For the enumerations of calls, statuses and objects.
#include "model/code.h"
#include "model/counts.h"
#include "model/deps.h"
#include "model/experiments.h"
#include "model/jit.h"
#include "model/messages.h"
#include "model/origin.h"
#include "model/sharing.h"
#include "model/slices.h"
#include "model/tasks.h"
#include "model/values.h"

enum event_kind {
	EVENT_START,  // Each thread's first event.
	EVENT_END,    // And its last.
	EVENT_SPAWN,  // `value` is the new thread.
	EVENT_EXEC,   // `value` indexes the thread's commands.
	EVENT_MARK,   // Only a cut, as where an inferred edge ends. Its object is a lock let go but not held.
	EVENT_STRAND, // The thread turns to the strand `value`, or to none (see model/tasks.h).
	EVENT_INIT,   // `value` is a barrier's parties or a semaphore's tokens.
	EVENT_DESTROY,
	EVENT_ACQUIRE,
	EVENT_RELEASE,
	EVENT_BATCH, // `value` indexes the thread's details.
	EVENT_BUSY,  // `value` is the number of tries.
	EVENT_WAKE,
	// A wait is always followed at once by its resume, and both have the call's object, stack, status and flags. In
	// both, `value` is a condition's mutex, or the thread of a join, child or vfork. Otherwise it is, in the wait,
	// the microseconds that a nap asked for; and in the resume, what the call returned or the accepted socket.
	EVENT_WAIT,
	EVENT_RESUME,
	EVENT_CLOSE,
	EVENT_KILL, // `value` is the thread.
	EVENT_ENTER,
	EVENT_LEAVE,
	EVENT_PROGRESS,   // It stands for 1 + `value` units.
	EVENT_SPAN_BEGIN, // From here on, `value` indexes the thread's details.
	EVENT_SPAN_END,
	EVENT_VALUE,
	EVENT_SEND,
	EVENT_RECEIVE,
};

enum event_flag {
	EVENT_SHARED = 1,     // An acquisition for reading.
	EVENT_ALL = 2,        // A wake for every waiter.
	EVENT_UNFINISHED = 4, // A call that had not returned when the thread or the recording ended.
	EVENT_PACED = 8,      // A sleep until a point in time on a regular schedule.
	EVENT_UNMATCHED = 16, // This half of a call gives or takes a lock, but its partner is missing; so it does not.
};

struct event {
	int64_t time_ns;
	uint32_t object, stack, value;
	uint8_t kind, call, status, flags;
};

// What does not fit in an event.
union detail {
	struct {
		int64_t count, held_ns, length_ns;
	} batch;
	uint64_t id;
	double number;
};

enum state {
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_WAITING,
	STATE_COUNT
};
enum {
	CPU_UNKNOWN = UINT16_MAX
};

// A stretch in one state, lasting until the next span or the thread's end.
struct span {
	int64_t from_ns;
	int64_t ran_ns; // The thread's time on a core before `from_ns`.
	uint32_t block; // When waiting, its index in the thread's blocks.
	uint16_t cpu;
	uint8_t state;
};

enum cause {
	CAUSE_UNEXPLAINED, // Blocked outside any call that the runtime sees.
	CAUSE_OUTSIDE,     // A timer, a disk, a peer that was not recorded.
	CAUSE_THREAD,      // Another recorded thread: `waker`, unless the wait never ended or the waker was missed.
};

// One time that a thread gave up its core to wait: waiting until `woken_ns`, then runnable until `to_ns`.
struct block {
	int64_t from_ns, woken_ns, to_ns;
	int64_t waker_ns; // When the waker did it; may be a little before `from_ns`.
	uint32_t waker;
	uint32_t object, stack;
	uint8_t call, cause;
	bool is_weak; // The waker is inferred, not guaranteed by the primitive.
};

// Naps that repeat until another thread has got somewhere: one wait, in effect. The times are those of events.
struct poll_loop {
	int64_t from_ns, to_ns;
	int64_t period_ns; // 0 when the stopper's signal ends the last nap at once.
	int64_t stopper_ns;
	uint32_t stopper;
	bool is_certain; // If not, it may as well be a fixed number of naps.
};

struct sample {
	int64_t time_ns;
	uint32_t stack;
	float weight_ns;
};

struct command_line {
	int64_t time_ns;
	const char *text;
};

struct thread {
	int32_t pid, tid;
	uint32_t parent;
	uint32_t leader;          // The first thread of its process.
	uint32_t last_of_process; // In a leader: the thread that ended last.
	uint32_t rank;            // That of its process, in the model's messages; or 0.
	const char *name;
	uint32_t entry;   // The stack of its start routine alone, or 0.
	bool has_runtime; // Its calls were seen.
	bool runs_java;
	bool is_housekeeping; // A JVM's own, whose waits hold nothing back.
	bool is_cut_off;      // It ended only because its process or the recording did.
	int64_t from_ns, to_ns;
	int64_t state_ns[STATE_COUNT], unexplained_ns;

	// Each in time order.
	VEC(struct event) events;
	VEC(struct span) spans;
	VEC(struct block) blocks;
	VEC(struct poll_loop) poll_loops;
	VEC(struct sample) samples;
	VEC(struct observation) observations;
	VEC(struct overflow) overflows;
	slice_vec slices;
	timed_call_vec timed_calls;
	VEC(struct command_line) commands;
	VEC(union detail) details;
	// Segment i runs from event i - 1 to event i; this is its class of work (see model/work.h). Entry 0 is unused.
	uint32_t *classes;
};

// An address and a lifetime, a stream, or a label.
struct object {
	enum object_kind kind;
	const char *name;
	uint32_t family;   // The first object with the same name, or made at the same site: users see one of each.
	uint32_t peer;     // Where what is written here is read: itself for a pipe, 0 outside the recording.
	uint32_t site;     // The stack that made it or, failing that, first used it.
	uint32_t listener; // That accepted this socket.
	uint64_t capacity_bytes;
	bool has_connected; // The program opened this socket itself.
	bool is_shared;     // More than one thread used it.
	bool is_forwarded;  // It carries the output of an MPI launcher's ranks.
};

// A dependency that holds whether or not it made anyone wait. Both ends are the times of events.
struct edge {
	int64_t from_ns, to_ns;
	uint32_t from, to; // Threads.
	bool is_guess;     // The trace cannot tell whether it exists.
};

// Segments that look alike, and so share their samples (see model/work.h).
struct work_class {
	uint32_t context;
	uint32_t call_stack;             // Of the call that its segments lie inside, or 0.
	uint32_t entry;                  // Of its threads.
	uint32_t rest_stack;             // Where the time that the samples do not account for is charged.
	uint32_t first_vote, vote_count; // In the model's votes.
	double ran_ns, overhead_ns;      // Of all its segments; the overhead is taut's own.
	double sampled_share;            // Of `ran_ns`; the rest was in the kernel, or never sampled.
};

// A sample's say in its class. The shares of one class add up to 1, and neighbours lay close within their segments.
struct vote {
	uint32_t stack;
	float share;
};

// The regions that a thread is in and the families of locks that it holds: `object` and all those of `outer`.
struct context {
	uint32_t outer, object;
};

// A pause in which the garbage collector has stopped a JVM's Java threads.
struct collection {
	int64_t from_ns, to_ns;
	int32_t pid;
};

// What else went on, on the run's CPUs.
struct interference {
	int64_t stolen_ns, others_ns, throttled_ns, recorder_ns;
};

struct model {
	const char *command;
	int64_t from_ns, to_ns;
	int64_t unix_time; // When it was recorded, in seconds; or 0.
	double cores;
	enum sampler sampler;
	int64_t period_ns, event_cost_ns, wait_cost_ns, sample_cost_ns, switch_cost_ns;
	uint64_t lost_records, unmatched_events;
	bool is_partial; // The program ran before or after what the model covers.
	struct interference interference;
	struct origin origin;

	struct code code;
	VEC(struct thread) threads;
	VEC(struct object) objects;
	VEC(struct edge) edges;
	VEC(struct collection) collections; // In time order.
	VEC(struct work_class) classes;
	VEC(struct vote) votes;
	VEC(struct context) contexts;
	VEC(struct variable) variables; // Numbered from 0, like the counters.
	VEC(struct perf_counter) perf_counters;
	bool has_cut_samples;   // As they were recorded; some or all may have been completed.
	double inference_doubt; // The share of the stacks with inferred frames that is expected to be wrong.
	struct counts counts;
	struct deps deps;
	struct experiments experiments;
	struct jit jit;
	struct messages messages;
	struct sharing sharing;
	struct tasks tasks;
	VEC(const char *) warnings; // What every answer from this model must say.
};

void model_init(struct model *model);
void model_deinit(struct model *model);
void thread_deinit(struct thread *thread);

void model_warn(struct model *model, const char *format, ...) __attribute__((format(printf, 2, 3)));

size_t model_event_count(const struct model *model);

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is a declaration.
#define threads_each(each, model)                                                                                      \
	for (struct thread *each = (model)->threads.items + 1; each < (model)->threads.items + (model)->threads.count; \
	     each++)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint32_t thread_number(const struct model *model, const struct thread *thread)
{
	return (uint32_t)(thread - model->threads.items);
}

static inline const struct object *event_object(const struct model *model, const struct event *event)
{
	return &model->objects.items[event->object];
}

// Where the call was made, without its callers: the same whether or not it had to wait.
static inline uint32_t event_site(const struct model *model, const struct event *event)
{
	uint32_t site = model->code.stacks.items[event->stack].site;
	return site ? site : event->stack;
}

static inline bool object_is_lock(const struct object *object)
{
	return object->kind == OBJECT_MUTEX || object->kind == OBJECT_RWLOCK || object->kind == OBJECT_SPINLOCK;
}

static inline bool object_is_stream(const struct object *object)
{
	return object->kind == OBJECT_PIPE || object->kind == OBJECT_SOCKET || object->kind == OBJECT_EVENTFD;
}

// For a wait or a resume: whether its `value` is a thread.
static inline bool waits_for_thread(const struct event *event)
{
	return event->call == CALL_JOIN || event->call == CALL_CHILD || event->call == CALL_VFORK;
}

// For a join or a wait for a child: the thread whose end it needs.
static inline struct thread *awaited_thread(const struct model *model, const struct event *event)
{
	struct thread *thread = &model->threads.items[event->value];
	return event->call == CALL_CHILD ? &model->threads.items[model->threads.items[thread->leader].last_of_process]
					 : thread;
}

// For the wait of a sleep or a poll: when the time that it asked for was up. Its own time, if that is unknown.
static inline int64_t nap_end_ns(const struct event *wait)
{
	return wait->time_ns + 1000 * (int64_t)wait->value;
}

// The lock that the thread holds from this event on, or 0.
static inline uint32_t event_lock_taken(const struct model *model, const struct event *event)
{
	if (event->kind == EVENT_ACQUIRE)
		return object_is_lock(event_object(model, event)) ? event->object : 0;
	if (event->kind != EVENT_RESUME || (event->flags & (EVENT_UNFINISHED | EVENT_UNMATCHED)))
		return 0;
	if (event->call == CALL_CONDITION)
		return event->value;
	return (event->call == CALL_LOCK || event->call == CALL_READ_LOCK) && event->status == STATUS_OK ? event->object
													 : 0;
}

// The lock that it gives up at this event, or 0.
static inline uint32_t event_lock_given(const struct model *model, const struct event *event)
{
	if (event->kind == EVENT_RELEASE)
		return object_is_lock(event_object(model, event)) ? event->object : 0;
	return event->kind == EVENT_WAIT && event->call == CALL_CONDITION && !(event->flags & EVENT_UNMATCHED)
		       ? event->value
		       : 0;
}

// Whether the context includes the region, or the family of locks.
bool context_has(const struct model *model, uint32_t context, uint32_t family);

static inline int64_t item_time_ns(const void *item)
{
	return *(const int64_t *)item;
}

// How many items come at or before the time, in a vector whose items begin with their time.
#define count_until(vec, time_ns) count_items_until((vec)->items, (vec)->count, sizeof *(vec)->items, time_ns)
size_t count_items_until(const void *items, size_t count, size_t item_bytes, int64_t time_ns);

// For qsort, on any items that begin with their time.
int compare_times(const void *a, const void *b);

static inline int64_t span_end_ns(const struct thread *thread, const struct span *span)
{
	return span == vec_last(&thread->spans) ? thread->to_ns : span[1].from_ns;
}

// The span in force at that time; the first or the last outside the thread's life.
const struct span *thread_span_at(const struct thread *thread, int64_t time_ns);

// Its time on a core up to then.
int64_t thread_ran_ns(const struct thread *thread, int64_t time_ns);

// The same, for times that never decrease; `*span` starts at the thread's first.
static inline int64_t thread_ran_next_ns(const struct thread *thread, const struct span **span, int64_t time_ns)
{
	while (*span != vec_last(&thread->spans) && (*span)[1].from_ns <= time_ns)
		++*span;
	return (*span)->ran_ns + ((*span)->state == STATE_RUNNING ? time_ns - (*span)->from_ns : 0);
}

// The command line of the thread's process at that time.
const char *thread_command(const struct model *model, const struct thread *thread, int64_t time_ns);

const char *state_name(enum state state);
const char *call_name(enum call call);
const char *object_kind_name(enum object_kind kind);
const char *sampler_name(enum sampler sampler);
