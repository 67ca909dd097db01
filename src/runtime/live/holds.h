// The locks that a thread holds and the regions that it is in, as far as they may be targets. Takes an entered thread.
#pragma once

#include "runtime/thread.h"

#pragma GCC visibility push(hidden)

void holds_note_birth(uint64_t lock, uint64_t site);
void holds_take(struct thread *thread, uint64_t lock, uint64_t site);
void holds_enter(struct thread *thread, uint64_t label);

// Takes a lock or a label.
void holds_give(struct thread *thread, uint64_t key);

// Finds the places of regions that were entered before there was a plan.
void holds_review(struct thread *thread);

// A task is inside the code and the regions that its fork was in, which the first of these returns.
live_places holds_for_task(const struct thread *thread, uint64_t site);
void holds_begin_task(struct thread *thread, live_places places);
void holds_end_task(struct thread *thread);

#pragma GCC visibility pop
