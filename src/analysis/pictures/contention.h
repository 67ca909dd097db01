// Waiters against holders, for the waits within a scope.
#pragma once

#include "analysis/locks/ledger.h"
#include "analysis/pictures/scope.h"
#include "table/answer.h"

// Counts the waits of the scope's threads, within its times, that were made in its function; any thread may be the
// holder. Sets "from_ns", "to_ns" and "lock_count". Adds "locks", the `max_locks` that were waited for longest: id,
// wait_ns, contended, blocked_ns, preempted_ns and hand_over_ns (see locks/blame.h), and within each row "waiters" and
// "holders" (see owners_table(); a futex has no known holders) and "queue", the mean number waiting in each of
// `bin_count` stretches.
void contention_answer(const struct ledger *ledger, const struct scope *scope, size_t bin_count, size_t max_locks,
		       struct answer *answer);
