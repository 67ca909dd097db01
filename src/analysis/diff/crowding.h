// Why the critical path waited for a core: because the program's own threads had them all, or for another reason.
#pragma once

#include "analysis/critical_path.h"

// Part of a thread's time on a core.
struct stint {
	int64_t from_ns, to_ns;
	uint32_t thread;
};

typedef VEC(struct stint) stint_vec;

// Appends stints of the threads that ran meanwhile, as long in all as the delay that the path would have had even on
// an idle machine. Adds to `crowded_ns`, by step, each runnable step's part of it.
void crowding_find(const struct model *model, const critical_path *path, stint_vec *stints, int64_t *crowded_ns);
