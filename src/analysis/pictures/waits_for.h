// Who waits for whom? Each wait is put down to the thread that ended it.
#pragma once

#include "analysis/pictures/scope.h"
#include "table/answer.h"

enum party_size {
	PARTY_THREAD, // Each thread alone.
	PARTY_ROLE,   // All threads with the same label, in programs of the same name.
};

// Counts the waits of the scope's threads, within its times, that were made in its function. Adds:
// - "parties": label, kind, threads (their numbers), running_ns, waiting_ns and waited_for_ns, in the order in which
//   they started. The kind is "threads"; "others", for all but the `max_parties` most involved; "outside"; or
//   "unknown", for waits that are unexplained, never ended, or whose waker was missed.
// - "waits", longest first: from and to (rows of "parties", from 0), wait_ns, count, inferred_ns (the part whose waker
//   is inferred), and of the heaviest cause: reason, function (with function_id) and reason_ns. Then longest_from_ns
//   and longest_to_ns, the longest single wait, and longest_ns, its time within the scope.
void waits_for_answer(const struct model *model, const struct scope *scope, enum party_size size, size_t max_parties,
		      struct answer *answer);
