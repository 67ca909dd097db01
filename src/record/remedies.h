// Why this machine refuses perf events, and the command that would allow them.
#pragma once

#include "base/error.h"

// `number` is the errno of perf_event_open.
struct error *remedies_perf_refused(int number) __attribute__((returns_nonnull));
struct error *remedies_no_locked_memory(void) __attribute__((returns_nonnull));
