// A task's stack as the program's author thinks of it: beneath the code that forked it, whichever thread runs it.
#pragma once

#include "model/model.h"

// Starts as zeros but for the model.
struct lineage {
	struct model *model;
	struct map grafts, origins, whole_stacks, sites, regions;
};

void lineage_deinit(struct lineage *lineage);

// The part of `stack` that lies inside a task, beneath the task's `origin`. `body` is the task's first function, or 0.
uint32_t lineage_graft(struct lineage *lineage, uint32_t origin, uint32_t body, uint32_t stack);

// The same for a call. Most calls inside tasks have only their site, and are taken to be like the last that had more.
uint32_t lineage_call(struct lineage *lineage, uint32_t origin, uint32_t body, uint32_t stack);

// The origin of the tasks that such a task forks at `stack`, and that begin at the frame `function`. Recursion is
// folded.
uint32_t lineage_origin(struct lineage *lineage, uint32_t origin, uint32_t body, uint32_t stack, uint32_t function);

// The number of the site of those tasks, made beneath `parent` if it is new.
uint32_t lineage_site(struct lineage *lineage, uint32_t origin, uint32_t function, uint32_t parent);

// The list of open regions with one more, or with all those of another list.
uint32_t lineage_enter(struct lineage *lineage, uint32_t regions, uint32_t label);
uint32_t lineage_enter_all(struct lineage *lineage, uint32_t regions, uint32_t others);

// The outermost frame: the function of which a site's frames are a part.
uint32_t outermost_of(const struct code *code, uint32_t stack);
