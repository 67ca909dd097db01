// Numbers seen in the running program: its variables, those given to TAUT_VALUE, and perf counters. The model lists
// the variables and counters, and each thread has its observations and overflows in time order.
#pragma once

#include "format/records.h" // For the enumerations of roles, sorts and presences.

#include <stdbool.h>

// One name in one function: its inlined copies, its processes and its blocks share it. So the two names, which are
// the model's own texts, identify it across runs and rebuilds. A global is listed under each chosen function of its
// file, and observed under each.
struct variable {
	const char *function_name; // As in the model's functions; empty for a TAUT_VALUE whose site has no name.
	const char *name;          // "size", "options.level", "job->length".
	const char *file;          // Empty when unknown.
	uint32_t function;         // 0 if it is on no stack of the trace.
	enum variable_role role;
	enum number_sort sort;
};

struct observation {
	int64_t time_ns;
	double number; // Finite; 0 unless the presence is "known".
	uint32_t variable;
	uint8_t presence;
	bool is_waiting; // Taken at a call that may block, so it stands for a call and not for a sample's time.
};

struct perf_counter {
	const char *name;
	double period; // The events for which each overflow stands.
};

struct overflow {
	int64_t time_ns;
	uint32_t counter, stack;
};

const char *variable_role_name(enum variable_role role);
const char *number_sort_name(enum number_sort sort);
