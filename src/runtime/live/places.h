// Which of the plan's places an address, a stack or a lock is in. There must be a plan. Signal-safe.
#pragma once

#include "runtime/thread.h"

#include <ucontext.h>

#pragma GCC visibility push(hidden)

live_places places_at(uint64_t address);

// The places of code that the interrupted stack, or the caller's, passes through.
live_places places_interrupted(const struct thread *thread, const ucontext_t *context);
live_places places_of_caller(const struct thread *thread, uint64_t site);

#pragma GCC visibility pop
