// Counts the passes through a function or a line with the processor's breakpoints. The kernel does the counting, so the
// program gets no signal and its code is not changed.
#pragma once

#include "base/error.h"
#include "causal/search.h"

// In the threads that the recording left running, and in those that they make. Adds a descriptor to `counters` for each
// breakpoint in each thread; reading one gives its count.
struct error *breakpoints_open(const struct model *model, const extent_vec *extents, u32_vec *counters);
