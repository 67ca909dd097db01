// What `perf script` says happened, and its translation into records.
#pragma once

#include "load/formats/import.h"

enum perf_event_kind {
	PERF_SAMPLE,
	PERF_ON,
	PERF_BLOCKED,
	PERF_BLOCKED_ON_DISK,
	PERF_PREEMPTED,
	PERF_EXIT,
	PERF_WAKE,           // Of `other`.
	PERF_WAKE_BY_KERNEL, // The same, from an interrupt.
	PERF_FORK,
};

struct perf_event {
	int64_t time_ns;
	uint32_t thread, other; // Indexes of the log's threads.
	uint32_t stack;
	float period_ns; // Of a sample on a clock; else 0.
	uint32_t count;  // How many events a sample of any other kind stands for; 0 if unknown.
	uint16_t cpu;
	uint8_t kind;
	bool is_afterwards; // A PERF_RECORD_SWITCH, which may repeat the tracepoint before it.
};

struct perf_thread {
	int32_t pid, tid;
	const char *name;
	bool is_seen; // It had events of its own, and was not only named in those of others.
};

struct perf_log {
	VEC(struct perf_event) events;
	VEC(struct perf_thread) threads;
	struct map cpus;
	bool has_switches;
};

// Hands on the source, the threads with their time on a core, their samples and their wake-ups.
void perf_log_put(struct perf_log *log, struct import *import);

// perf_script.c. Reads the import's input, which is text.
void perf_script_read(struct import *import);
