// A command is one file that defines `const struct command NAME_command`, and one row in TAUT_COMMANDS.
#pragma once

#include "cli/options.h"

enum exit_status {
	EXIT_DONE = 0,
	EXIT_FAILED = 1,
	EXIT_USAGE = 2,
	EXIT_OVER_LIMIT = 3,
	// For commands that otherwise end as the program did.
	EXIT_TAUT_FAILED = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

#define DEFAULT_TRACE "run.taut"

enum {
	MAX_OPTION_GROUPS = 8
};

struct command {
	const char *name;
	const char *usage;       // What follows the name: "[options] [FILE]".
	const char *summary;     // One line, for the list of commands.
	const char *description; // Optional lines for its own help, such as examples.
	const struct option_group *groups[MAX_OPTION_GROUPS];
	int max_operands; // More are refused before it runs, unless it runs a program.
	// Its options end at the first operand, which starts the program's command line, and an error that is not one
	// of usage ends it with EXIT_TAUT_FAILED.
	bool runs_program;
	bool takes_three_dashes; // --- ends the options as -- does.
	// Called once the options are stored; `operands` ends with NULL. An error is printed, and decides the exit
	// status unless `*status`, which starts as EXIT_DONE, was changed.
	struct error *(*run)(char **operands, int *status);
};

// In the order of `taut --help`: the commands that most people need come first.
// clang-format off
#define TAUT_COMMANDS(X) \
	X(run) \
	X(whatif) \
	X(view) \
	X(record) \
	X(report) \
	X(scale) \
	X(path) \
	X(diff) \
	X(locks) \
	X(frames) \
	X(tasks) \
	X(latency) \
	X(messages) \
	X(fold) \
	X(values) \
	X(cc) \
	X(counts) \
	X(metrics) \
	X(deps) \
	X(sharing) \
	X(jit) \
	X(sql) \
	X(causal) \
	X(export) \
	X(dump) \
	X(doctor) \
	/* The list ends here. */
// clang-format on

#define AS_DECLARATION(name) extern const struct command name##_command;
TAUT_COMMANDS(AS_DECLARATION)
