// Threads that sleep at one queue while work waits in another of the same family, as when each worker has its own.
//
// A queue is a semaphore, whose tokens are its work, or a condition: each signal adds an item, which the next section
// of its mutex by a thread that never signals it takes, and a wait on it shows that none is left.
#pragma once

#include "analysis/frames/stretches.h"
#include "model/model.h"

struct backlog {
	uint32_t family;
	stretch_vec stretches;
};

typedef VEC(struct backlog) backlog_vec;

void backlogs_init(backlog_vec *backlogs, const struct model *model);
void backlogs_deinit(backlog_vec *backlogs);
