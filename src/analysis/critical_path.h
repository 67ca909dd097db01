// The chain of work and waits that set the recorded run's time: from its end, back through whoever ended each wait.
#pragma once

#include "model/profile.h"

struct path_step {
	int64_t from_ns, to_ns;
	uint32_t thread;
	enum state state;
	const struct block *block; // If it is waiting; NULL before the thread was started.
	// If the next step is another thread's: the block of that thread which this step ended, or NULL for its start.
	const struct block *ended;
};

// In time order and without gaps, from the model's beginning to its end.
typedef VEC(struct path_step) critical_path;

void critical_path_init(critical_path *path, const struct model *model);

// Adds the path's time on a core, and its waits that have a stack.
void critical_path_profile(const critical_path *path, struct profile *profile);
