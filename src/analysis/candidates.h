// Chooses the targets worth asking about: those that a person would edit, each cost once.
#pragma once

#include "analysis/costs.h"
#include "model/target.h"

struct candidate {
	struct target target;
	const char *text;  // As it would be typed.
	const char *where; // A place in the source, what it waits for, or its module; or NULL.
	double running_ns, outside_ns, critical_ns;
};

// The costliest first.
typedef VEC(struct candidate) candidate_vec;

// Texts are kept in `texts`.
void candidates_init(candidate_vec *candidates, const struct costs *costs, struct string_set *texts);
void candidates_deinit(candidate_vec *candidates);
