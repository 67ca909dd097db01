// A choice of threads, of moments and of a kind of time, and the profile that it gives. The tables of `taut report
// --by`, flame graphs and annotated source are all drawn from one.
#pragma once

#include "analysis/critical_path.h"
#include "base/error.h"

enum weight {
	WEIGHT_RUNNING,  // On a core.
	WEIGHT_WAITING,  // Blocked, for whatever reason, by the stack of the call. Waiting for a core is not included.
	WEIGHT_CRITICAL, // On the critical path: running there, or in a wait that has a stack.
	WEIGHT_COUNT,
};

// "running", "waiting" or "critical". Any other text is an error that lists them.
struct error *weight_parse(const char *text, enum weight *weight);
const char *weight_name(enum weight weight);

// NULL if the model has that kind of time.
struct error *weight_check(const struct model *model, enum weight weight);

// All zeros is the time on a core of every thread, over the whole run.
struct selection {
	enum weight weight;
	int64_t from_ns, to_ns;    // In the model's time; a `to_ns` of 0 means its end.
	const bool *threads;       // By thread number, or NULL for all.
	const critical_path *path; // The model's, if the caller keeps it; otherwise it is found when needed.
};

// Adds the selected time to a profile of the model, and finishes it. Time whose stack is unknown goes to stack 0.
void selection_profile(const struct selection *selection, struct profile *profile);

// Fills `thread_ns`, by thread number, with each thread's part of that time.
void selection_thread_times(const struct selection *selection, const struct model *model, double *thread_ns);
