// Live experiments: what the rest of the runtime tells them. Call these only if `process.is_live`, and without having
// entered the thread unless it is an argument. Any of them may delay the caller; none changes errno.
#pragma once

#include "runtime/waits.h"

#include <signal.h>

#pragma GCC visibility push(hidden)

// Once in each program. False if there is no memory for it.
bool live_init(void);

// A new thread, or the one thread of a forked child.
void live_begin_thread(struct thread *thread, bool is_forked);
void live_end_thread(struct thread *thread);

// Pays the thread's delays. Call it before anything that depends on who comes first, such as a try at a lock.
void live_catch_up(uint64_t site);

// With the arguments of an event: one that gives, before the real call; any other, after it.
void live_event(enum event_kind kind, unsigned detail, uint64_t object, uint64_t site);
void live_annotate(enum record_kind kind, const char *name, uint64_t site);

void live_begin_wait(const struct wait *wait);
// `object` is the key of an accepted socket, if there is one.
void live_end_wait(const struct wait *wait, enum status status, uint64_t value, uint64_t object);

// A task, or a region's member, is inside whatever targets its fork was in.
void live_fork_task(uint64_t id, uint64_t site);
void live_begin_task(uint64_t id);
void live_end_task(void);

// A socket was described.
void live_note_socket(uint64_t key, const struct event_descriptor *details);

// Takes the sampler's signal. False if the recording wants it.
bool live_take_signal(const siginfo_t *info, void *context);

// Ends the thread's perf event, or those of all threads, whose signals would otherwise go on.
void live_stop_pulse(struct thread *thread);
void live_stop_pulses(void);

// One of Coz's counters, or NULL.
void *live_coz_counter(int type, const char *name);

#pragma GCC visibility pop
