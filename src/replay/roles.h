// Tells threads that could have done each other's tasks from those that only use the same lock.
#pragma once

#include "model/model.h"

struct stretch_of_work {
	int64_t from_ns, to_ns;
	uint32_t thread;
};

typedef VEC(struct stretch_of_work) work_vec;

// Whether a thread spends most of its many tasks in a function that another never runs, though it takes many meanwhile.
bool roles_differ(const struct model *model, const work_vec *tasks);
