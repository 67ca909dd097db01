// How much of a thread's running time was in the target. A lock or a region is timed exactly. For code, samples say so:
// but crediting a whole sampling period to a shorter stretch would send the thread back in time, so a short segment is
// credited at its end, by the samples of all segments with its two sites and about its length.
#pragma once

#include "runtime/thread.h"

#include <ucontext.h>

#pragma GCC visibility push(hidden)

// The thread has run up to now, and a sample has interrupted it.
void segment_sample(struct thread *thread, struct live_trial *trial, uint64_t now, const ucontext_t *context);

// The thread has run up to now, and deals with others at this site.
void segment_end(struct thread *thread, struct live_trial *trial, uint64_t now, uint64_t site);

#pragma GCC visibility pop
