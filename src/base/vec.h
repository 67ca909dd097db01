// Growable arrays of any type. All zeros is an empty one. Growing moves the items, and the macros evaluate `vec` more
// than once.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h> // MIN and MAX.

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression)
#define VEC(type)                                                                                                      \
	struct {                                                                                                       \
		type *items;                                                                                           \
		size_t count, capacity;                                                                                \
	}

#define vec_reserve(vec, wanted)                                                                                       \
	((wanted) > (vec)->capacity                                                                                    \
		 ? (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity, (wanted), sizeof *(vec)->items))     \
		 : (void)0)

// Appends the value, which may be a compound literal and may read the vector.
#define vec_push(vec, ...)                                                                                             \
	do {                                                                                                           \
		__typeof__(*(vec)->items) pushed_ = __VA_ARGS__;                                                       \
		vec_reserve(vec, (vec)->count + 1);                                                                    \
		(vec)->items[(vec)->count++] = pushed_;                                                                \
	} while (0)

// Makes the vector at least `wanted` long; new items are zero.
#define vec_extend(vec, wanted)                                                                                        \
	((wanted) > (vec)->count                                                                                       \
		 ? (vec_reserve(vec, wanted), vec_zero((vec)->items, &(vec)->count, (wanted), sizeof *(vec)->items))   \
		 : (void)0)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_each(item, vec)                                                                                            \
	for (__typeof__(*(vec)->items) *item = (vec)->items; (vec)->count && item < (vec)->items + (vec)->count; item++)

#define vec_sort(vec, compare)                                                                                         \
	((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

#define vec_deinit(vec) (free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))
// NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression)

typedef VEC(uint32_t) u32_vec;
typedef VEC(int64_t) i64_vec;

// Negative, zero or positive, as qsort wants.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)

// For the macros above.
void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_bytes) __attribute__((returns_nonnull));
void vec_zero(void *items, size_t *count, size_t wanted, size_t item_bytes);
