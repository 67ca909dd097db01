// What depends on a stream being a terminal, and the lines that go to standard error.
#pragma once

#include "base/error.h"

#include <stdio.h>

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_RED,
	STYLE_YELLOW,
	STYLE_GREEN,
};

// The sequence that starts the style, or "" unless `out` is a terminal and NO_COLOR is unset or empty.
const char *style(FILE *out, enum style wanted);

// Whether `out` is a terminal that knows escape sequences.
bool terminal_obeys_sequences(FILE *out);

// In columns, or 0 if `out` is not a terminal.
size_t terminal_width(FILE *out);

// Writes a paragraph, made safe, and a newline. It is broken at spaces to fit the terminal, or 100 columns if that is
// less or there is none. The caller has written `indent` columns of the first line; later ones are indented to match.
void terminal_write_wrapped(FILE *out, const char *text, size_t indent);

// One line each on standard error, made safe: "taut: MESSAGE; REMEDY", "taut: warning: TEXT" and "taut: TEXT".
void print_error(const struct error *error);
void print_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
void print_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
