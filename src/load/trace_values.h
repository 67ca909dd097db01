// A trace's variables and counters, and what was read from them.
#pragma once

#include "load/draft.h"
#include "load/trace_code.h"

struct traced_annotation {
	uint32_t label, site;
};

// All zeros is an empty one.
struct trace_values {
	struct map keys;      // (key, 0) to its number of variables, and (key, i) to the i-th of them, plus one.
	struct map counters;  // A key to the counter, plus one.
	struct map variables; // The two names to the variable, plus one.
	struct map annotation_numbers;
	VEC(struct traced_annotation) annotations;
};

void trace_values_deinit(struct trace_values *values);

// Takes a `variable` or `counter` record.
void trace_values_define(struct trace_values *values, struct model *model, const struct record *record);

// False if its counter is not defined.
bool trace_values_add_overflow(struct trace_values *values, struct thread *thread, const struct record *record);

// Takes a `reading` or `value` record. One whose key is not defined is passed over.
void trace_values_observe(struct trace_values *values, struct thread *thread, const struct record *record);

// Once the code has its names: finds each variable's function, and sorts and cuts the threads' lists.
void trace_values_settle(struct trace_values *values, struct trace_code *code, const struct draft *draft);
