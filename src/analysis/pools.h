// The pools of workers that the replay found, by name.
#pragma once

#include "base/error.h"
#include "replay/plan.h"
#include "table/answer.h"

// By its number from 1, its name or its queue's name. Without a name, the only pool; if there are several, the error
// lists them.
struct error *pool_choose(const struct plan *plan, const char *name, uint32_t *pool);

enum {
	NO_POOL = INT32_MAX
};

// Adds "pools": those whose workers are seen to share, and the `chosen` one.
void pools_add_table(const struct plan *plan, struct answer *answer, uint32_t chosen);
