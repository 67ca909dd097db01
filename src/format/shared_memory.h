// The memory that the runtime, in every recorded process, shares with the recorder. Both sides come from one build, so
// nothing here is stable. The program can overwrite any of it: the recorder must check whatever it reads.
//
// A writer (one thread, until it calls exec) claims a chunk, appends events to it, closes it and claims the next.
#pragma once

#include "format/jvm_events.h"
#include "format/live_board.h"
#include "format/records.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	SHARED_LAYOUT = 1,
	CHUNK_BYTES = 4096,
	CHUNK_COUNT = 12288,
	CHUNK_WORDS = CHUNK_COUNT / 64,
	EVENT_MAX_PAYLOAD_BYTES = 4000,
	STACK_MAX_COPY_BYTES = 32768,
	ANCHOR_EVERY =
		16, // Of the samples that keep only a fragment of their stack, one in so many is also kept whole.
	SHAPE_COUNT = 1024,
	SHAPE_WAYS = 4,
	SHAPE_ANCHORS = 4,
	SHAPE_MAX_FRAMES = 48,
	SAVED_REGISTER_COUNT = 32,
};

// What the members of `struct event` hold in each kind. The `object` of a lock or the like is its address, and that of
// a descriptor its key; `detail` is then its enum object_kind, unless something else is said.
enum event_kind {
	EVENT_BEGIN = 1,   // A writer's first. object: pthread_self(); site: start routine; struct event_begin.
	EVENT_END,         // detail: whether the whole process is ending. Destructors may still add events.
	EVENT_ARGUMENTS,   // The program's arguments, each ending in a zero byte. detail: whether they were cut short.
	EVENT_NAME,        // object: the pthread_t that is named, or 0 for the writer; the name.
	EVENT_MAPPING,     // object: its address; struct event_mapping, then the path.
	EVENT_NOTE,        // detail: enum event_note; the name of the program concerned.
	EVENT_CLOCK,       // object: the thread's CPU time in nanoseconds; site: its voluntary switches.
	EVENT_STACK_BYTES, // A piece of the stack for the next wait or sample. number: its offset.
	EVENT_REGISTERS, // Follows the pieces. object: stack pointer; site: pc; number: bytes; struct event_registers.
	EVENT_SAMPLE,    // object: the CPU time that it stands for; site: pc; detail: whether it is an anchor.
	EVENT_INIT,      // number: parties or tokens.
	EVENT_DESTROY,
	EVENT_ACQUIRE, // number: whether shared.
	EVENT_RELEASE,
	// Of the MPI call that is open. detail: enum act or enum introduction; number: the request; object: the
	// communicator; site: the peer, and the tag in the high half; the bytes, unless they are 0.
	EVENT_OPERATION,
	EVENT_LAST_OPERATION, // The same, and the end of that call, which was brief.
	EVENT_BATCH,          // number: acquisitions; struct event_batch.
	EVENT_BUSY,           // number: tries.
	EVENT_WAKE,           // number: whether all.
	EVENT_WAIT,           // number: tells it from the writer's other waits; struct event_wait.
	EVENT_RESUME, // number: as in the wait; detail: enum status; site: value; object: a new descriptor or a child.
	EVENT_DESCRIPTOR, // number: the descriptor; struct event_descriptor, then the name.
	EVENT_PAIR,       // object and site: the keys of two connected sockets.
	EVENT_CLOSE,
	EVENT_KILL,       // detail: whether object is a pthread_t, not an id; number: the signal.
	EVENT_ANNOTATION, // detail: enum record_kind; object: id, count or the bits of a value; the label.
	EVENT_COUNTS,     // number: the first slab of a new tree, plus one; object: the memory. Or 0: after dlclose.
	EVENT_FORK,       // detail: enum task_kind; number: whether bound; object: the id; struct event_fork.
	EVENT_DEPEND,     // number: whether it writes.
	EVENT_TASK,       // detail: enum task_kind; number: the index; object: the id; the size, unless it is 0.
	EVENT_DONE,       // detail: whether suspended; object: more; site: pieces.
	EVENT_SYNC,       // detail: enum sync; number: the stack from a shape, or 0; object: the group.
	EVENT_SYNCED,
	EVENT_JVM, // detail: enum jvm_detail.
	EVENT_KIND_LIMIT
};

struct event {
	uint8_t kind, detail;
	uint16_t payload_bytes; // What follows this header, before padding to a multiple of 8.
	uint32_t number;
	uint64_t ticks, object, site;
};

static inline size_t event_size_bytes(size_t payload_bytes)
{
	return sizeof(struct event) + ((payload_bytes + 7) & ~(size_t)7);
}

enum event_origin {
	ORIGIN_FOUND,  // A thread whose making the runtime did not see.
	ORIGIN_THREAD, // The parent is in the same process.
	ORIGIN_FORK,
	ORIGIN_SPAWN,  // A new process that runs a new program already.
	ORIGIN_EXEC,   // The parent is this very thread, before exec.
	ORIGIN_LAUNCH, // The command that the recorder started.
};

// Process and thread ids are as the program sees them. `namespace` is 0 in the recorder's PID namespace.
struct event_parent {
	uint64_t origin, namespace, tid;
	uint64_t ticks; // Just before it made this thread.
};

// What lets runs of one program share shapes, wherever its code is loaded.
struct program_layout {
	uint64_t identity; // Of the program's file; 0 if unknown.
	// Zero, and then an address in the code of the program, of glibc and of the runtime.
	uint64_t anchors[SHAPE_ANCHORS];
};

struct event_begin {
	uint32_t namespace, pid, tid;
	uint32_t image; // New with each exec, and kept by fork.
	struct event_parent parent;
	struct program_layout layout;
};

struct event_mapping {
	uint64_t size_bytes, offset_bytes, device, inode;
	uint32_t is_executable, is_shared;
};

enum event_note {
	NOTE_NOT_ENTERED,
	NOTE_SANDBOXED,
	NOTE_OTHER_MPI,
	NOTE_NO_STDIO,
	NOTE_NO_TIMER,
	NOTE_OTHER_TOOL,
	NOTE_DOACROSS,
	NOTE_OLD_JVM,
	NOTE_OTHER_JVM,
	NOTE_NO_AGENT,
	NOTE_JVM_ARCHIVING,
	NOTE_UNWATCHED_LOCKS,
	NOTE_VIRTUAL_THREADS,
	NOTE_NO_COUNTS,
	NOTE_COUNT
};

struct event_registers {
	uint64_t known;                        // A bit for each of `values`.
	uint64_t values[SAVED_REGISTER_COUNT]; // By DWARF number.
};

// In these the peer is the rank's number, and the tag the size. A rank's communicator is its job.
enum introduction {
	INTRODUCE_RANK = ACT_COUNT,
	INTRODUCE_MEMBER,
};

struct event_batch {
	uint64_t held_ticks, first_ticks, last_ticks;
};

// It may end before `timeout_ns`, if the rest is zero.
struct event_wait {
	uint32_t call;
	uint32_t stack;      // From a shape, or 0.
	int64_t timeout_ns;  // Of a sleep or a poll that named a length, or 0.
	int64_t deadline_ns; // On the clock that the call named, or 0.
	uint64_t other;      // A condition's mutex, or the pthread_t to join.
};

// It may end before `group`, if the rest is zero.
struct event_fork {
	uint64_t stack; // From a shape, or 0.
	uint64_t function;
	uint64_t group, size, grain;
};

// A descriptor's key names one file, pipe or socket in every process. It is never 0, and its low bits are the kind.
static inline enum object_kind key_kind(uint64_t key)
{
	return (enum object_kind)(key & 0x1f);
}

enum socket_role {
	SOCKET_UNPAIRED,
	SOCKET_CONNECTED,
	SOCKET_ACCEPTED
};

struct event_descriptor {
	uint64_t capacity_bytes;
	uint64_t role;
	uint64_t connection; // Equal at the two ends of one connection.
};

struct chunk {
	_Atomic uint32_t used_bytes; // Published by the writer after each event.
	_Atomic uint32_t is_closed;  // The writer will not touch it again.
	uint32_t writer, sequence;
	_Alignas(32) uint8_t events[CHUNK_BYTES - 32];
};

// The recorder's answer to a copied stack: where its return addresses lay. A later call that finds the same addresses
// at the same distances from its stack pointer has the same callers, and names `stack` instead of copying.
struct shape {
	_Atomic uint32_t stack; // 0 while the rest changes.
	uint16_t frame_count;
	uint16_t is_watched; // The values in its frames are wanted, so it is copied even so, now and then.
	uint64_t key;
	uint16_t places[SHAPE_MAX_FRAMES]; // The distance in words, times SHAPE_ANCHORS, plus the index of an anchor.
	uint64_t addresses[SHAPE_MAX_FRAMES]; // Less that anchor.
};

static inline uint64_t shape_key(uint32_t image, uint64_t site, uint64_t stack_pointer)
{
	// Threads that run the same code have their stacks a whole number of pages apart, and so share shapes.
	return (site ^ (uint64_t)image << 44 ^ (stack_pointer & 0xfff) << 32) * 0x9e3779b97f4a7c15U;
}

// For a shape whose addresses all have anchors. Loading moves code by whole pages, but the first stack by any amount.
static inline uint64_t shape_portable_key(const struct program_layout *layout, uint64_t site, size_t depth_bytes)
{
	return shape_key(0, site & 0xfff, depth_bytes) ^ layout->identity;
}

// The first of the SHAPE_WAYS places where the key may be.
static inline size_t shape_index(uint64_t key)
{
	return (key >> 40) % (SHAPE_COUNT / SHAPE_WAYS) * SHAPE_WAYS;
}

struct shared_settings {
	uint64_t secret; // Also in the environment, since segment ids are reused.
	uint64_t ticks_per_ms;
	int64_t sample_period_ns; // 0 unless the runtime takes the samples.
	uint32_t layout;
	uint32_t uses_counter;   // Otherwise ticks are nanoseconds of CLOCK_MONOTONIC.
	uint32_t is_live;        // Experiments follow the recording.
	uint32_t fragment_bytes; // How much of the stack a sample copies, unless it is an anchor; 0 for all.
	uint32_t access_segment; // The id of the struct access_stream, plus one; or 0.
	uint32_t counts_segment, counts_slabs; // See counts_memory.h; there may be no slabs.
	uint32_t times_calls;
};

// What else a JVM is started with, once it has made the folder that the options name.
struct shared_java {
	uint32_t omits_hooks; // Whatever the folder: the agent is to leave classes as they are.
	char folder[512];
	char options[4096]; // Each begins with -J and ends with a zero byte; an empty one ends them all.
};

struct shared_memory {
	struct shared_settings settings;
	_Atomic uint32_t is_stopped;
	_Atomic uint32_t cannot_stream;            // A program built with --memory could not join the stream.
	_Alignas(64) _Atomic uint32_t last_number; // For writers, images, namespaces and nameless descriptors.
	_Atomic uint64_t lost_events;
	_Alignas(64) _Atomic uint64_t claimed[CHUNK_WORDS]; // A bit for each chunk.
	_Alignas(64) struct shape shapes[SHAPE_COUNT];
	struct live_board live;
	struct shared_java java;
	_Alignas(CHUNK_BYTES) struct chunk chunks[CHUNK_COUNT];
};

// The processor's own counter.
static inline uint64_t counter_ticks(void)
{
#if defined(__x86_64__)
	return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	uint64_t ticks;
	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
#else
#error "taut runs on x86-64 and AArch64"
#endif
}

#if defined(__x86_64__)
#define DWARF_STACK_POINTER 7
#else
#define DWARF_STACK_POINTER 31
#endif
