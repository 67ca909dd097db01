#include "analysis/messages/causes.h"

static int compare_causes(const void *left, const void *right)
{
	const struct wait_cause *a = left;
	const struct wait_cause *b = right;
	return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) : COMPARE(a->stack, b->stack);
}

// Folds the entries of one function, and of one rank if `keeps_ranks`, into the heaviest.
static void fold(wait_cause_vec *causes, const struct code *code, bool keeps_ranks)
{
	vec_sort(causes, compare_causes);
	struct map numbers = { 0 };
	size_t kept = 0;
	vec_each(cause, causes) {
		size_t index =
			map_number(&numbers, stack_frame(code, cause->stack)->function, keeps_ranks ? cause->rank : 0) -
			1;
		struct wait_cause *into = &causes->items[index];
		if (index == kept) {
			causes->items[kept++] = *cause;
			continue;
		}
		into->direct_ns += cause->direct_ns;
		into->total_ns += cause->total_ns;
		into->rank_ns += keeps_ranks ? cause->rank_ns : 0;
		into->rank_count += !keeps_ranks;
	}
	causes->count = kept;
	map_deinit(&numbers);
}

wait_cause_vec wait_causes(const struct rank_waits *waits, const struct code *code)
{
	wait_cause_vec causes = { 0 };
	vec_each(delay, &waits->delays)
		vec_push(&causes, (struct wait_cause){ delay->stack, delay->direct_ns, delay->total_ns, delay->rank,
						       delay->total_ns, 1 });
	fold(&causes, code, true);
	fold(&causes, code, false);
	vec_sort(&causes, compare_causes);
	return causes;
}

const char *wait_cause_ranks(struct string_set *texts, const struct model *model, const struct wait_cause *cause)
{
	const char *label = model->messages.ranks.items[cause->rank].label;
	double share = cause->rank_ns / cause->total_ns;
	if (share > 0.9)
		return label;
	return share > 2.0 / 3 ? string_set_format(texts, "%s, mostly", label)
			       : string_set_format(texts, "%u ranks", cause->rank_count);
}
