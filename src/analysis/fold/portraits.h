// What each phase does: its stack, its lines and the rates of its counters.
#pragma once

#include "analysis/fold/phases.h"
#include "table/answer.h"

// Adds the empty table "phases".
struct table *portraits_add_table(struct answer *answer);

struct folded {
	const struct model *model;
	const struct overlay *overlay;
	const phase_vec *phases;
	double instance_count, length_ns; // The length of a typical one.
};

void portraits_fill(struct table *table, const struct folded *folded);
