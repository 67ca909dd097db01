#include "analysis/locks/lengths.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

enum {
	KEPT_BITS = 6
};

void lengths_deinit(struct lengths *lengths)
{
	map_deinit(&lengths->numbers);
	vec_deinit(&lengths->buckets);
}

void lengths_add(struct lengths *lengths, int64_t count, int64_t sum_ns)
{
	if (count <= 0)
		return;
	int64_t each_ns = count == 1 ? sum_ns : sum_ns / count;
	int dropped = MAX(64 - __builtin_clzll((uint64_t)each_ns | 1) - KEPT_BITS, 0);
	size_t number = map_number(&lengths->numbers, (uint64_t)each_ns >> dropped, (uint64_t)dropped);
	vec_extend(&lengths->buckets, number);
	lengths->buckets.items[number - 1].count += (double)count;
	lengths->buckets.items[number - 1].sum_ns += (double)sum_ns;
	lengths->count += (double)count;
	lengths->longest_ns = MAX(lengths->longest_ns, each_ns);
}

static int compare_means(const void *left, const void *right)
{
	const struct length_bucket *a = left;
	const struct length_bucket *b = right;
	return COMPARE(a->sum_ns / a->count, b->sum_ns / b->count);
}

int64_t lengths_percentile_ns(const struct lengths *lengths, double share)
{
	size_t count = lengths->buckets.count;
	struct length_bucket *sorted = must_calloc(count, sizeof *sorted);
	memcpy(sorted, lengths->buckets.items, count * sizeof *sorted);
	qsort(sorted, count, sizeof *sorted, compare_means);
	size_t at = 0;
	double below = sorted[0].count;
	while (below < share * lengths->count && at + 1 < count)
		below += sorted[++at].count;
	int64_t length_ns = llround(sorted[at].sum_ns / sorted[at].count);
	free(sorted);
	return length_ns;
}
