// Locks taken without waiting. A thread that takes them at a moderate rate has each one recorded. Above that rate,
// short uncontended sections with nothing inside them but more of the same are only counted, and recorded as batches.
#pragma once

#include "runtime/thread.h"

enum {
	MAX_BATCH_AGE_US = 16000
};

// Call after the lock was taken. Only a lock whose waiters can be seen at its release `may_count`.
void section_begin(enum object_kind kind, const volatile void *lock, uint64_t site, bool may_count);

// Call before the lock is released.
void section_end(enum object_kind kind, const volatile void *lock, uint64_t site, bool has_waiters);

// Call after the lock is released, with the result, which it returns. Batches are recorded then, where nobody waits.
int section_released(int result);

// The mutex is used with a condition, so the order of its sections matters: none is merely counted from here on.
void sections_keep_all_of(const void *mutex);

// These take an entered thread.
void sections_record_open(struct thread *thread);
void sections_flush(struct thread *thread);
void sections_flush_if_due(struct thread *thread, uint64_t now);
// A read, a write or a poll is always recorded, and leaves that much less for recording sections.
void sections_charge_call(struct thread *thread, uint64_t now);
void sections_deinit(struct thread *thread);
