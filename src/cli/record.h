// Recording from the command line, for `record` and for the commands that record first:
//
//	struct error *error = record_begin(operands, status);
//	... use the trace at record_path() ...
//	return record_end(error, status);
#pragma once

#include "cli/options.h"

extern const struct option_group record_options;
option_parser option_sampler; // enum sampler.
option_parser option_length;  // int64_t nanoseconds, more than 0.

// For a command that has options of its own in place of these: what record_begin() will do, and record_end() expect.
struct recording_options *record_choices(bool wants_quiet);
struct recording *record_recording(void);

// Records the command in `operands`, or the process of --pid, and returns when the trace is whole. The program may
// still run then. Standard input and output are the program's alone afterwards.
struct error *record_begin(char **operands, int *status);

const char *record_path(void);

// Waits for a program that still runs, and ends as it did: it sets `*status`, or dies by the same signal. With an
// `error`, which is returned or printed, the status says that taut failed.
struct error *record_end(struct error *error, int *status);

// Where the runtime is, beside this executable, for the caller to free.
struct error *record_find_runtime(char **path);

// Whether taut is one of the ranks of an MPI launcher, and so has only a part of the trace. If so, says where.
bool record_announce_folder(void);
