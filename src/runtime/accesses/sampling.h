// The hooks of a run with `--budget`, which send only what format/access_sampling.h picks.
#pragma once

#include "format/access_sampling.h"
#include "format/sites.h"

#pragma GCC visibility push(hidden)

typedef void hook(uint64_t address, uint32_t site, uint64_t number);
#define AS_HOOK(function) ((hook *)(void (*)(void))(function)) // For HOOK_SWEEP, which has a type of its own.

// Puts filters before the hooks, which must be those that send everything.
void sampling_filter(struct access_sampling *plan, hook **hooks);

#pragma GCC visibility pop
