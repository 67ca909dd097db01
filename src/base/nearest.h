// Finds the name that someone probably meant.
#pragma once

#include <stddef.h>

// How many letters must be added, removed, replaced or swapped, ignoring case. Only the first 255 bytes count.
size_t edit_distance(const char *a, const char *b);

// Start as { .typed = word } and offer each candidate.
struct nearest {
	const char *typed;
	const char *name; // The best candidate so far, or NULL while none is near enough to suggest.
	size_t distance;
};

// Keeps the pointer, not a copy.
void nearest_offer(struct nearest *nearest, const char *candidate);
