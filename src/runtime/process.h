// The runtime's state in this process: joining the recording, and leaving it.
#pragma once

#include "runtime/preload.h"

#pragma GCC visibility push(hidden)

// The values of `*process.generation` that no thread ever has.
#define GENERATION_FORKED UINT32_C(0)
#define GENERATION_IDLE UINT32_MAX

struct process {
	// Changes with each fork. It lies in a page that the kernel zeroes in the child, so that even a fork made
	// behind glibc's back is noticed before the child writes into its parent's chunk.
	volatile uint32_t *generation;
	bool is_recording;
	bool is_live;      // Under `taut causal`: see live/live.h.
	bool has_jvm;      // The agent is at work in it.
	bool is_sandboxed; // A system call of our own might kill the program.
	struct shared_memory *shared;
	struct shared_settings settings; // A private copy.
	struct invitation invitation;
	uint32_t chunk_words; // Of the shared memory's CHUNK_WORDS, those whose chunks are mapped here.
	uint32_t pid, namespace, image;
	struct program_layout layout;
};

extern struct process process;

uint64_t monotonic_ticks(void);

static inline uint64_t now_ticks(void)
{
	return process.settings.uses_counter ? counter_ticks() : monotonic_ticks();
}

static inline uint64_t ticks_of_us(uint64_t microseconds)
{
	return microseconds * process.settings.ticks_per_ms >> 10;
}

// A number that nobody else in the recording gets.
uint32_t process_take_number(void);

// The PID namespace of a process that has just been made by one in `parent_namespace`.
uint32_t process_find_namespace(uint32_t parent_namespace);

// Call first in a forked child. If nobody does, its first wrapped call has the same effect.
void process_notice_fork(void);

// Makes the state fit a forked child.
void process_renew(void);

// The program is limiting its address space: unmaps most of the shared memory, if no other thread can be using it.
void process_shrink(void);

// From here on every wrapper only passes its call on.
void process_stop(void);

// Records that the process is about to end.
void process_end(void);

#pragma GCC visibility pop
