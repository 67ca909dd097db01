// A monitor carries dependencies that never made anyone wait: taking the fifth item needs the fifth to have been put
// there. Nothing is known of the queue itself, so a rule is fitted to the counts: the i-th visit that takes needs
// slope * i + offset visits that give, with the tightest offset that the recording allows. Which visits count is not
// known either, so several readings are tried, and the one that best explains the real waits is kept.
#pragma once

#include "replay/quota.h"

struct supply {
	int64_t time_ns, begun_ns;
	const struct visit *visit;
	bool is_early;
};

struct demand {
	int64_t time_ns;
	struct visit *visit;
	struct visit *waiter;    // The visit that waited for it, if any: itself, or the one that it retries.
	int32_t seen;            // Supplies by the time that it passed.
	int32_t too_few, enough; // For a real wait: when it began, and when it was woken.
};

struct quota {
	VEC(struct supply) supplies;
	VEC(struct demand) demands;
	uint8_t roles[MAX_KINDS];
	size_t takers, waits, explained; // Threads; real waits; and those that the rule accounts for.
	double slope, offset;
	bool is_simple; // The totals fit a ratio of 1 : n or n : 1.
};

// There are no demands if nothing can be fitted.
void quota_init(struct quota *quota, const struct planner *planner, struct monitor *monitor, uint32_t condition_bit,
		const uint8_t *roles);
void quota_deinit(struct quota *quota);

int32_t quota_need(const struct quota *quota, size_t demand);
bool quota_explains(const struct quota *quota, size_t demand);
