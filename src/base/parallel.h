// Independent jobs on every core that taut may use.
#pragma once

#include <stddef.h>

// Calls job(context, i) for each i below `count`, in any order and at once, and returns when all have ended.
// Called from inside a job, it runs them one after another.
void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context);
