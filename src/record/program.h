// The recorded program as a process: starting it, passing signals on to it, and learning how it ended.
// It starts with everything that taut was started with: descriptors, process group, limits, signal mask and handlers.
#pragma once

#include "base/error.h"

#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

struct program {
	pid_t pid;
	bool is_child, has_ended;
	bool was_paused, was_terminated; // By SIGSTOP or the like; by taut.
	bool is_interrupted;             // A signal asked taut to stop, and there was no child to pass it to.
	int64_t started_ns;              // CLOCK_MONOTONIC just before its exec.
	int wait_status;
	int exec_errno; // Why it could not be started, or 0.
	int signals;    // Readable when program_check() has work.

	// A child that does nothing but tell which signals went to the whole process group.
	pid_t witness;
	int witness_socket;

	sigset_t original_mask;
	struct sigaction original_sigchld;
	struct rlimit original_descriptors;
};

// From here on no ordinary signal ends taut. Call it before opening any file.
struct error *program_init(struct program *program);
// Leaves a program that still runs alone, and gives taut its signals back. It may be called again.
void program_deinit(struct program *program);

// Returns when the command has been executed. taut then lets go of the descriptors that it inherited, except standard
// error, so that the program's peers see it close them.
struct error *program_start(struct program *program, char *const *command, char *const *environment);

// Follows a process that taut did not start. Its end is noticed, but not its status.
void program_follow(struct program *program, pid_t pid);

// Handles the signals that have come, without blocking.
void program_check(struct program *program);

// Blocks until a child has ended.
void program_wait(struct program *program);
