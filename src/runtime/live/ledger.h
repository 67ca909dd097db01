// The delays that a thread owes, pays and is excused. Each function takes an entered thread, and those that take a
// trial take the one that ledger_trial() has just returned.
#pragma once

#include "runtime/thread.h"

#pragma GCC visibility push(hidden)

static inline struct live_board *board(void)
{
	return &process.shared->live;
}

// The trial under way, or NULL. A thread starts each one without debts.
struct live_trial *ledger_trial(struct thread *thread, uint64_t now);

// The thread has spent this long in the target: all others now owe a share of that.
void ledger_earn(struct thread *thread, struct live_trial *trial, int64_t length_ticks);

// Holds the thread back until it owes nothing, or for `most_us`. It keeps its core unless it `was_asleep`, so that the
// others find the machine as busy as it would have been.
void ledger_pay(struct thread *thread, const struct live_trial *trial, bool was_asleep, uint64_t most_us);

// The thread was blocked this long by another, which paid before letting it go.
void ledger_forgive(struct thread *thread, const struct live_trial *trial, uint64_t now, int64_t blocked_ticks);

// Delays that arise while a woken thread is on its way to a core are owed as usual. So its waker notes what it has
// paid, and no more is forgiven. The second function returns that limit for the wait that has just ended.
void ledger_note_gift(const struct thread *thread, uint64_t object, uint64_t now);
int64_t ledger_forgivable_ticks(const struct thread *thread, uint64_t object, uint64_t mutex);

// Around a wait of the target's for the outside, during which the others' debts must grow.
void ledger_open_ramp(struct thread *thread, struct live_trial *trial, uint64_t now);
void ledger_close_ramp(struct thread *thread, struct live_trial *trial, uint64_t now);

// A thread learns of its time in the target late, and so may pass a barrier or a join before, in virtual time, the
// other had come. So each notes its arrival, and whoever passes takes on the difference as a debt.
void ledger_arrive(const struct thread *thread, uint64_t meeting, uint64_t now);
void ledger_pass(struct thread *thread, uint64_t meeting, uint64_t now);

// Whether the thread has blocked since the last call. Also brings its count of preemptions up to date.
bool ledger_has_blocked(struct thread *thread);

#pragma GCC visibility pop
