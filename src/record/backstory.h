// What must be said of a run before a trace can begin in its middle: the live threads with their names, the waits and
// regions that are open, the locks that are held, and what lies in pipes and semaphores. All zeros is an empty one.
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "record/sink.h"

#include <stdbool.h>

struct backstory {
	struct map threads; // By number, to a struct story_thread.
	VEC(struct story_object) objects;
	struct record_machine machine;
	int64_t told_ns;
};

void backstory_deinit(struct backstory *story);

// Takes in a definition, or a record that the trace will lack.
void backstory_add(struct backstory *story, const struct record *record);

// Writes a `window` record, and then the state of things as if it had all come about at that time.
void backstory_tell(struct backstory *story, int64_t time_ns, const struct sink *sink);

// Fits a later record to what was told, so that totals count from then. False if it is about a thread that had ended.
bool backstory_continue(struct backstory *story, struct record *record);
