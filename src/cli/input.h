// The trace that a command reads.
#pragma once

#include "analysis/registry.h"
#include "cli/output.h"
#include "cli/range.h"

// --symbols. A command that names it also names range_options and output_options.
extern const struct option_group input_options;
#define ANALYSIS_OPTIONS &range_options, &input_options, &output_options

// Whether the three groups of options make sense; input_load() checks that too.
struct error *input_check(void);

// The command that is running. input_load() refuses a file that lacks what it needs (see analysis/needs.h).
extern const char *input_asker;

// Loads `path`, or the default trace if that is NULL. On success the caller calls model_deinit().
struct error *input_load(const char *path, struct model *model);

// Puts a command's question to a loaded trace.
typedef struct error *asker(struct answers *trace, struct answer *answer);

// Loads, asks and prints. The context of `print_text` is `path`.
struct error *input_print_to(FILE *out, const char *path, asker *ask, text_printer *print_text);

static inline struct error *input_print(const char *path, asker *ask, text_printer *print_text)
{
	return input_print_to(stdout, path, ask, print_text);
}
