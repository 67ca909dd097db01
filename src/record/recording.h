// One recording, from starting or attaching to the program until its trace is whole.
#pragma once

#include "base/error.h"
#include "format/records.h"
#include "record/accesses/options.h"
#include "record/counters.h"
#include "record/java/options.h"

#include <stddef.h>

enum {
	// A prime number of microseconds, so that samples keep no step with work that repeats in round times.
	RECORDING_DEFAULT_PERIOD_NS = 997000,
	// The interrupt costs far more than the copy, and half of this cuts many stacks of interpreters.
	RECORDING_DEFAULT_STACK_BYTES = 16384,
	RECORDING_DEFAULT_SHADOW_MB = 4096,
	RECORDING_DEFAULT_COUNTS_MEGABYTES = 512,
};

struct recording_options {
	const char *output_path;
	char *const *command; // Up to a NULL; or NULL, to attach to `pid`.
	int32_t pid;
	const char *runtime_path; // NULL to do without.

	enum sampler sampler; // SAMPLER_NONE: perf events if they are allowed, else the timer.
	int64_t period_ns;
	uint32_t stack_bytes; // A multiple of 8.
	uint32_t stack_depth; // The frames that a sample keeps; 0 for all.
	const struct counter_choice *counters;
	size_t counter_count;
	const char *const *value_patterns; // The functions whose variables are recorded.
	size_t value_pattern_count;
	struct java_options java;
	int64_t counts_megabytes; // For a program that `taut cc` built; 0 for the default.
	bool times_calls;

	struct access_options accesses; // For programs built with `taut cc --memory`.

	int64_t delay_ns, duration_ns, last_ns; // 0 for none. The duration counts from the end of the delay.
	bool waits_for_orphans;                 // Go on until the last descendant has ended, not just the command.
	bool stops_program;                     // Send it SIGTERM when the duration is over.
	bool is_live; // The runtime stays at work in the program, writing nothing, until recording_destroy().

	const char *const *symbol_folders;
	size_t symbol_folder_count;

	// Told at once, before the program starts, why the timer sampler was chosen. May be NULL.
	void (*on_fallback)(const struct error *refusal);
};

struct recording_outcome {
	int exec_errno; // Why the command could not be run, or 0.
	bool has_started, is_running;
	int wait_status; // Of a program that taut started and that has ended.
	int64_t length_ns;
	uint64_t thread_count, sample_count, lost_count, file_bytes;
	char *const *remarks; // What was asked for in vain; the trace has them as notes.
	size_t remark_count;
};

struct recording;

// Returns when the trace is whole, or can be written no further. `*recording` is set even on failure.
// Until recording_destroy(), signals sent to taut are passed on to a program that it started and that still runs.
struct error *recording_create(const struct recording_options *options, struct recording **recording);
void recording_destroy(struct recording *recording);

// Sends SIGTERM to a program that taut started and that still runs.
void recording_terminate(struct recording *recording);

// Blocks until a program that taut started has ended.
void recording_wait(struct recording *recording);

// For live experiments, once a recording that `is_live` is whole.
struct shared_memory *recording_memory(struct recording *recording);
struct program *recording_program(struct recording *recording);

struct recording_outcome recording_outcome(const struct recording *recording);
