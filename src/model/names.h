// Matching what a user typed against the names in a trace.
#pragma once

#include "base/function_name.h"

#include <stdbool.h>
#include <stddef.h>

enum {
	SHORTLIST_LENGTH = 3
};

// Keeps the names most like `wanted`. Starts as zeros but for that.
struct shortlist {
	const char *wanted;
	bool is_found; // For the caller to note.
	char *names[SHORTLIST_LENGTH];
	size_t distances[SHORTLIST_LENGTH];
};

void shortlist_deinit(struct shortlist *shortlist);
void shortlist_offer(struct shortlist *shortlist, const char *name);
void shortlist_offer_at(struct shortlist *shortlist, const char *name, size_t distance);

// "a, b, c", for the caller to free.
char *shortlist_text(const struct shortlist *shortlist);

// The edits that turn one into the other; far fewer when `name` contains `wanted`.
size_t name_distance(const char *wanted, const char *name);
