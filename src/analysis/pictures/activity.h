// What the threads did in each of a number of equal stretches of time.
#pragma once

#include "analysis/pictures/scope.h"
#include "table/answer.h"

// The first six add up to a thread's lifetime.
enum measure {
	MEASURE_RUNNING,
	MEASURE_RUNNABLE,
	MEASURE_LOCK,    // Waiting for a lock,
	MEASURE_THREAD,  // for another thread in any other way,
	MEASURE_OUTSIDE, // or for the outside.
	MEASURE_UNEXPLAINED,
	MEASURE_CRITICAL, // On the critical path. The scope must have one.
	MEASURE_FUNCTION, // Running in the scope's function.
	MEASURE_WAITS,    // Waits begun, per second.
	MEASURE_COUNT
};

const char *measure_name(enum measure measure);
struct error *measure_parse(const char *text, enum measure *measure);

// One of the first six.
enum measure span_measure(const struct thread *thread, const struct span *span);

// Both answers set "from_ns" and "to_ns", and "is_estimate" if a thread changed state so often within a stretch that
// its time off a core was divided by spot checks. Time on a core is always exact.

// Adds "bins", a row for each stretch with the mean number of threads in each of the first six measures; and in
// "function", if the scope has one.
void parallelism_answer(const struct model *model, const struct scope *scope, size_t bin_count, struct answer *answer);

// Adds "rows": first and last (thread numbers), threads (how many), label, and values, the mean over the row's threads
// in each stretch. A row has several threads only when there are more than `max_rows`.
void landscape_answer(const struct model *model, const struct scope *scope, enum measure measure, size_t bin_count,
		      size_t max_rows, struct answer *answer);
