// Progress points and spans, counted in the shared memory by their names, whichever process passes them.
#pragma once

#include "runtime/thread.h"

#pragma GCC visibility push(hidden)

// NULL if there is no room for another.
struct live_point *points_find(enum live_point_kind kind, const char *name);

void points_note_span(const char *name, bool is_end, uint64_t virtual_ticks);

// The target has just taken this long: notes how many requests that was saved for.
void points_weigh(struct live_trial *trial, int64_t length_ticks);

// Counts a call, if it is the event that the plan names.
void points_count_call(enum call call, uint64_t site, uint64_t units);

#pragma GCC visibility pop
