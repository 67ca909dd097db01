// Sets of moments.
#pragma once

#include "base/vec.h"

struct stretch {
	int64_t from_ns, to_ns;
};

// In order and apart, unless stretches_tidy() is still due.
typedef VEC(struct stretch) stretch_vec;

// Stretches that are added in order need no tidying.
void stretches_add(stretch_vec *set, int64_t from_ns, int64_t to_ns);
void stretches_tidy(stretch_vec *set);

// Both take time by the size of `set` and of the result, and the logarithm of `other`'s.
void stretches_intersect(stretch_vec *set, const stretch_vec *other);
void stretches_subtract(stretch_vec *set, const stretch_vec *other);

int64_t stretches_length_ns(const stretch_vec *set);

// The index of the first stretch that ends after this time.
size_t stretches_after(const stretch_vec *set, int64_t time_ns);
