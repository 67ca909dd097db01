// Finds the code in which a late rank spent longer than the one that waited for it. All the waits of one site for one
// rank are compared at once, since any one of them may have too few samples.
#pragma once

#include "analysis/messages/waits.h"

struct excess {
	uint32_t site, rank;
	double direct_ns, total_ns;
};

// From here on, a thread's time counts for `weight` more in one side of a comparison.
struct weight_step {
	int64_t time_ns;
	uint32_t side; // Twice the excess's index, plus one for the waiters.
	uint32_t thread;
	double weight;
};

// All zeros is an empty list.
struct excesses {
	VEC(struct excess) list;
	VEC(struct weight_step) steps;
	struct map numbers;
};

// `share` of the time from the beginning of `call` to that of `cause` is due to work since `since_ns`, and costs
// `markup` times as much in all.
void excesses_add(struct excesses *excesses, uint32_t site, const struct message_call *call,
		  const struct message_call *cause, int64_t since_ns, double share, double markup);

// Fills in the delays, and the causes of each site.
void excesses_charge(struct excesses *excesses, const struct model *model, struct rank_waits *waits);

void excesses_deinit(struct excesses *excesses);
