// Who waits for whom at the end of a run that hung.
#pragma once

#include "analysis/locks/ledger.h"
#include "table/answer.h"

// Adds "stuck", which is empty for a run that did not hang, and sets "deadlock".
void stuck_answer(const struct ledger *ledger, struct answer *answer);
