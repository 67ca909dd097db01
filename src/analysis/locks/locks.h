// Who waits for which lock, and who was holding it?
#pragma once

#include "replay/replay.h"
#include "table/answer.h"

// Adds these tables, whose columns docs/locks.md lists, each with the longest wait first:
// - "locks": id, kind, acquisitions, contended, wait_ns, hold_ns, gain, and within each row "holders" (function, place,
//   blame_ns, share) and "waiters" (function, place, wait_ns, share);
// - "wakes": who wakes whom through each condition, semaphore and futex;
// - "stuck": who waits for whom at the end of a run that hung; "deadlock" is set if that forms a cycle.
// `replay` is the model's, for the predicted gains; with NULL they are left out.
void locks_answer(const struct model *model, const struct replay *replay, struct answer *answer);
