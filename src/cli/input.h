// The trace that a command reads.
#pragma once

#include "cli/options.h"
#include "cli/range.h"
#include "replay/replay.h"

// --symbols. A command that names it also names range_options and output_options.
extern const struct option_group input_options;
#define ANALYSIS_OPTIONS &range_options, &input_options, &output_options

// Whether the three groups of options make sense; input_load() checks that too.
struct error *input_check(void);

// Loads `path`, or the default trace if that is NULL. On success the caller calls model_deinit().
struct error *input_load(const char *path, struct model *model);
