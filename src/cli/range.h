// --from and --to: the part of a trace that a command looks at.
#pragma once

#include "cli/options.h"

extern const struct option_group range_options;

// Since the recording began; 0 and MAX_TIME_NS unless given. An empty range is an error of usage.
struct error *range_chosen(int64_t *from_ns, int64_t *to_ns);
