// Prints an answer in the form that the user chose.
#pragma once

#include "cli/options.h"
#include "table/render.h"

// --json, --csv, --table and --rows.
extern const struct option_group output_options;

// Refuses output options that contradict each other. output_answer() does so too; call this before long work.
struct error *output_check(void);

// Writes a command's own text. Names must pass through base/text.h, output_table() or terminal_write_wrapped().
typedef void text_printer(FILE *out, const struct answer *answer, void *context);

// JSON holds the warnings; for CSV and text they go to standard error first. Without `print_text`, the text is every
// figure and every table.
struct error *output_answer(FILE *out, const struct answer *answer, text_printer *print_text, void *context);

bool output_is_json(void);

// How many rows --rows asks for, or else the usual number.
size_t output_rows(size_t usual_rows);

// For a text_printer: the table, fitted to the terminal. It shows `usual_rows` (0 for all) unless --rows was given.
void output_table(FILE *out, const struct table *table, size_t usual_rows);
