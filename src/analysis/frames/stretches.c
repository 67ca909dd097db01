#include "analysis/frames/stretches.h"

#include "model/model.h"

void stretches_add(stretch_vec *set, int64_t from_ns, int64_t to_ns)
{
	struct stretch *last = set->count ? vec_last(set) : NULL;
	if (last && from_ns >= last->from_ns && from_ns <= last->to_ns)
		last->to_ns = MAX(last->to_ns, to_ns);
	else if (from_ns < to_ns)
		vec_push(set, (struct stretch){ from_ns, to_ns });
}

static void replace(stretch_vec *set, stretch_vec with)
{
	vec_deinit(set);
	*set = with;
}

void stretches_tidy(stretch_vec *set)
{
	stretch_vec tidy = { 0 };
	vec_sort(set, compare_times);
	vec_each(stretch, set)
		stretches_add(&tidy, stretch->from_ns, stretch->to_ns);
	replace(set, tidy);
}

size_t stretches_after(const stretch_vec *set, int64_t time_ns)
{
	size_t count = count_until(set, time_ns);
	return count - (count && set->items[count - 1].to_ns > time_ns);
}

void stretches_intersect(stretch_vec *set, const stretch_vec *other)
{
	stretch_vec both = { 0 };
	vec_each(stretch, set)
		for (size_t i = stretches_after(other, stretch->from_ns);
		     i < other->count && other->items[i].from_ns < stretch->to_ns; i++)
			stretches_add(&both, MAX(stretch->from_ns, other->items[i].from_ns),
				      MIN(stretch->to_ns, other->items[i].to_ns));
	replace(set, both);
}

void stretches_subtract(stretch_vec *set, const stretch_vec *other)
{
	stretch_vec left = { 0 };
	vec_each(stretch, set) {
		int64_t from_ns = stretch->from_ns;
		for (size_t i = stretches_after(other, from_ns);
		     i < other->count && other->items[i].from_ns < stretch->to_ns; i++) {
			stretches_add(&left, from_ns, other->items[i].from_ns);
			from_ns = other->items[i].to_ns;
		}
		stretches_add(&left, from_ns, stretch->to_ns);
	}
	replace(set, left);
}

int64_t stretches_length_ns(const stretch_vec *set)
{
	int64_t length_ns = 0;
	vec_each(stretch, set)
		length_ns += stretch->to_ns - stretch->from_ns;
	return length_ns;
}
