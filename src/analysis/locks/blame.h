// Charges the time that threads waited for a lock to the code that its holder was in meanwhile. Three threads that
// wait for a second charge three seconds; readers that hold it together share the charge.
#pragma once

#include "analysis/locks/ledger.h"
#include "analysis/owners.h"

struct blame {
	owner_vec holders;   // Ranked.
	double blocked_ns;   // The part in which the holder was itself waiting,
	double preempted_ns; // and the part in which it had no core.
	double hand_over_ns; // The rest of the wait: the lock was let go, and the next holder was still waking up.
};

void blame_init(struct blame *blame, const struct model *model, const struct lock_family *family);
void blame_deinit(struct blame *blame);
