// Which code kept other threads waiting for a lock for longer on the bad side, and which function had taken that lock.
#pragma once

#include "analysis/diff/comparison.h"

struct holders {
	struct map blame_ns; // From a routine and a side: the mean time that others waited while it held a lock.
	struct map locks;    // From a routine: the name of the lock that it was blamed for most, on the bad side.
	struct map takers;   // The lock's name, and a routine that takes it or calls one that does.
};

void holders_init(struct holders *holders, struct comparison *comparison);
void holders_deinit(struct holders *holders);

struct hold_up {
	double wait_ns[SIDE_COUNT];
	double growth_ns; // Beyond the machine's; 0 if the node is blamed for no lock.
	const char *lock;
	uint32_t holder; // The node of the function that holds the lock around it, or 0.
};

// For the routine that owns the node.
struct hold_up holders_hold_up(const struct holders *holders, const struct comparison *comparison, uint32_t node);
