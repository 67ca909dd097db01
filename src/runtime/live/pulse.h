// A CPU timer fires only at the kernel's tick. Where perf events are allowed, a thread that its timer finds running
// gets one that sends the same signal more often. A mapping keeps the event alive, so no descriptor stays open.
#pragma once

#include "runtime/thread.h"

#include <signal.h>

#pragma GCC visibility push(hidden)

// Call at every signal, before anything else.
void pulse_count(const struct thread *thread, const siginfo_t *info);

// Call at each signal during a trial.
void pulse_maintain(struct thread *thread, bool is_from_timer);

// In a forked child, which has none of its parent's.
void pulses_forget(void);

#pragma GCC visibility pop
