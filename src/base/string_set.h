// A set of strings, each stored once, so that equal strings have equal pointers. All zeros is an empty set.
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct string_set {
	struct map by_hash; // (hash, how many others had that hash before) to the index in `texts`, plus one.
	VEC(char *) texts;
};

void string_set_deinit(struct string_set *set);

// The stored copy, which lasts until string_set_deinit().
const char *string_set_intern(struct string_set *set, const char *text);
const char *string_set_format(struct string_set *set, const char *format, ...) __attribute__((format(printf, 2, 3)));

// The index of the stored copy in `texts`; new strings are numbered in order, from 0.
size_t string_set_index(struct string_set *set, const char *text);
