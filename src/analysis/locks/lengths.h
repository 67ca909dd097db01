// A histogram of lengths of time, for percentiles that are right to 3%. All zeros is an empty one.
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct length_bucket {
	double count, sum_ns;
};

struct lengths {
	struct map numbers;
	VEC(struct length_bucket) buckets;
	double count;
	int64_t longest_ns;
};

void lengths_deinit(struct lengths *lengths);

// Adds `count` lengths that come to `sum_ns`.
void lengths_add(struct lengths *lengths, int64_t count, int64_t sum_ns);

// The length that this share of them do not exceed. There must be some.
int64_t lengths_percentile_ns(const struct lengths *lengths, double share);
