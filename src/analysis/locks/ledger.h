// Every wait for a lock and every hold of one, summed by family.
#pragma once

#include "analysis/locks/lengths.h"
#include "model/model.h"

struct lock_wait {
	int64_t from_ns, to_ns;
	uint32_t lock, stack, thread;
};

// From a thread's outermost acquisition to its release. Counted sections have none.
struct lock_hold {
	int64_t from_ns, to_ns;
	uint32_t lock, thread;
	uint32_t stack; // Of the acquisition.
	bool is_shared;
};

struct lock_family {
	uint32_t object; // The family's number in the model.
	bool is_futex;   // Only its waits are known.
	bool has_readers;
	bool is_passed_on; // One thread takes it and another lets it go, which the replay does not follow.
	int64_t instances, acquisitions, counted, contended, failed_tries;
	double wait_ns, hold_ns;
	double busiest_ns; // How long the member that was held longest was held.
	struct lengths waits, holds;
	VEC(struct lock_wait) all_waits;
	VEC(struct lock_hold) contended_holds; // Those of the members that someone waited for, at any time.
};

struct ledger {
	const struct model *model;
	VEC(struct lock_family) families; // The longest wait first, then the longest hold.
	VEC(struct lock_hold) open_holds; // Those that were never released.
};

void ledger_init(struct ledger *ledger, const struct model *model);
void ledger_deinit(struct ledger *ledger);
