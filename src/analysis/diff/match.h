// Names by which the functions and threads of several runs are the same, also after a rebuild.
#pragma once

#include "model/model.h"

// All zeros matches by name alone, which is right within one run.
struct match {
	struct string_set texts;
	struct map builds;  // From a module's key to its build id.
	struct map rebuilt; // The keys of the modules that have more than one.
	struct map names;   // From a model and a function.
};

void match_deinit(struct match *match);

// Call it for every model before asking for any name.
void match_add(struct match *match, const struct model *model);

// Equal results have equal pointers. Parameters are left out, since an edit may change them. The nameless functions of
// a rebuilt module, whose offsets mean nothing in the other build, all go by the module's name.
const char *match_function(struct match *match, const struct model *model, uint32_t function);

// As thread_label(), but the first program's own name does not count: the two builds may be called differently.
const char *match_role(struct match *match, const struct model *model, const struct thread *thread);

// The file name of the program that the thread's process ran last.
const char *match_program(struct match *match, const struct model *model, const struct thread *thread);
