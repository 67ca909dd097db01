// Gives the recorder what it needs to unwind a stack. The thread must have been entered.
#pragma once

#include "runtime/thread.h"

#include <ucontext.h>

// For a wait: the number of the caller's stack if the recorder has seen it before. Otherwise 0, after copying the stack
// if the thread's budget allows.
uint32_t stack_record_here(struct thread *thread, uint64_t site, uint64_t now, bool *has_copied);

// For a sample: copies the interrupted stack, and returns the interrupted address.
uint64_t stack_record_interrupted(struct thread *thread, const ucontext_t *context, size_t most_bytes);
