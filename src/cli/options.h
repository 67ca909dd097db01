// Options are declared in tables, from which both their parsing and their help come:
//
//	static const char *output = DEFAULT_TRACE;
//	static const struct option_group options = OPTION_GROUP("Options",
//		{ "output", 'o', "FILE", "where to write the trace", option_text, &output });
//
// A group that is not static can be named by several commands.
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdbool.h>
#include <stdio.h>

// Stores what `text` means in `value`; `text` is NULL for an option without an argument, and lasts for ever. An error
// need not name the option, and always counts as wrong usage.
typedef struct error *option_parser(const char *text, void *value);

struct option_row {
	const char *name;     // Without the dashes.
	char letter;          // Or 0.
	const char *argument; // Its name in the help, or NULL if it takes none.
	const char *help;
	option_parser *parse;
	void *value;
};

struct option_group {
	const char *title;             // Groups that follow each other under one title are shown as one.
	const struct option_row *rows; // Up to one without a name.
};

// clang-format off
#define OPTION_GROUP(title, ...) { title, (const struct option_row[]){ __VA_ARGS__, { 0 } } }
// clang-format on

typedef VEC(const char *) text_vec;

option_parser option_flag;     // bool.
option_parser option_text;     // const char *.
option_parser option_texts;    // text_vec: the option may be repeated.
option_parser option_count;    // int64_t, at least 1.
option_parser option_duration; // int64_t nanoseconds, from "1.5s".
option_parser option_percent;  // double: "25%" or "25" gives 0.25.

// An option without a value that parts the operands in two. It may come once.
option_parser option_divider;
// How many operands came before it, or SIZE_MAX if it was not given.
size_t options_before_divider(void);

struct command;

// Stores the options among the words after argv[0], and points `*operands` at the others. Sets `*wants_help`, and
// stops, at -h or --help.
struct error *options_parse(const struct command *command, int argc, char **argv, char ***operands, bool *wants_help);

void options_write_help(FILE *out, const struct command *command);
