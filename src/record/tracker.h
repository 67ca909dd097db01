// What the recorder knows of the running program: its threads and address spaces, and the numbers that the trace gives
// to threads, modules, frames and stacks. Both feeds, the kernel's and the runtime's, report to it and ask it.
// Times are the trace's, and process and thread ids are as the recorder sees them.
#pragma once

#include "format/records.h"
#include "unwind/unwind.h"

#include <stdbool.h>
#include <stddef.h>

struct tracker;

// Adds a record to the trace.
void tracker_put(struct tracker *tracker, const struct record *record);

// A program ran without the runtime. The trace gets a note at its end, unless another has said why.
void tracker_add_unentered(struct tracker *tracker, const char *path);

// The trace's time for a reading of CLOCK_MONOTONIC.
int64_t tracker_time_ns(const struct tracker *tracker, int64_t monotonic_ns);

// The number of the thread that had this id at that time, or had it last; 0 if none is known.
uint32_t tracker_thread(struct tracker *tracker, int32_t tid, int64_t time_ns);

// Whether a thread with this id has started and not exited.
bool tracker_is_live(struct tracker *tracker, int32_t tid);

// The first thread that `parent` made at or after that time, or 0. For threads whose ids are another namespace's.
uint32_t tracker_child(struct tracker *tracker, uint32_t parent, int64_t time_ns);

// The kernel's samples of a JVM's threads are not worth unwinding.
enum thread_role {
	THREAD_NATIVE,
	THREAD_OF_JVM, // Only the time that they stand for is wanted.
	THREAD_JAVA,   // The agent has its own.
};
void tracker_set_role(struct tracker *tracker, uint32_t thread, enum thread_role role);
enum thread_role tracker_role(const struct tracker *tracker, uint32_t thread);

// A number for the thread's address space at that time. Each fork and each exec makes a new one.
uint32_t tracker_space(struct tracker *tracker, uint32_t thread, int64_t time_ns);

// The frame of an instruction's address. For a return address, pass it less one.
uint32_t tracker_frame(struct tracker *tracker, uint32_t space, uint64_t live_address);

// In the cache key of a span that is no file's.
#define GENERATED_CODE_KEY (UINT32_C(1) << 31)

// The same for an address in a tree of counts. It also records, once, what the module's code says of itself there.
enum counted_code {
	COUNTED_FUNCTION,
	COUNTED_SITE,
	COUNTED_HOOK
};
uint32_t tracker_counted_frame(struct tracker *tracker, uint32_t space, uint64_t live_address, enum counted_code use);

// The mapping of code that holds the address. False, and `span` is unchanged, if there is none.
bool tracker_find_span(struct tracker *tracker, uint32_t space, uint64_t live_address, struct unwind_span *span);

// A thread's registers at one moment, and its stack from the stack pointer on.
struct stack_copy {
	uint32_t thread, space;
	int64_t time_ns;
	const struct unwind_registers *registers;
	const void *bytes;
	size_t size_bytes;
};

enum stack_use {
	USE_SAMPLE, // Cut to the depth that was asked for.
	USE_EXTRA,  // An anchor, or a counter's sample. It stands for no time, so its values are not read.
	USE_WAIT,
};

struct unwound {
	uint32_t stack;                    // Without the runtime's own frames.
	uint64_t base;                     // As in a `sample`.
	bool is_watched;                   // Its values are wanted, and have been recorded.
	const struct unwind_frame *walked; // With the runtime's. They last until the next call.
	size_t walked_count;
};

struct unwound tracker_unwind(struct tracker *tracker, const struct stack_copy *copy, enum stack_use use);

// The stack of one frame whose callers are unknown.
uint32_t tracker_cut_stack(struct tracker *tracker, uint32_t frame);

// The stack of frames that were not unwound, innermost first.
uint32_t tracker_stack(struct tracker *tracker, const uint32_t *frames, size_t count, bool is_whole);

// Defines a new frame whose name is known already, in a module that is no file.
uint32_t tracker_named_frame(struct tracker *tracker, const char *module, uint64_t address,
			     struct record_symbol symbol);

// Where a variable lives. Memory that processes share has one `file` and `offset` in all of them.
struct tracker_place {
	uint32_t module; // Of a static variable, or 0.
	uint64_t elf_address;
	uint64_t file, offset_bytes; // A key for the shared mapping's file, or 0.
};
struct tracker_place tracker_place(struct tracker *tracker, uint32_t space, uint64_t live_address);

// Numbers and defines an object. One with a module and an address is later named after its variable.
uint32_t tracker_object(struct tracker *tracker, struct record_object object);

// What the kernel's feed reports; without perf events, the runtime's feed does.
struct tracker_mapping {
	uint64_t live_address, size_bytes, offset_bytes;
	uint64_t device, inode;
	bool is_executable, is_shared;
	const char *path;
};
uint32_t tracker_started(struct tracker *tracker, int32_t pid, int32_t tid, int32_t parent_tid, int64_t time_ns);
void tracker_executed(struct tracker *tracker, uint32_t thread, int64_t time_ns);
void tracker_mapped(struct tracker *tracker, uint32_t space, const struct tracker_mapping *mapping);
void tracker_exited(struct tracker *tracker, uint32_t thread, int64_t time_ns);
