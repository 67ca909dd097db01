// Time by stack, for any choice of threads and moments. What is added always comes out whole: time without samples
// goes to a placeholder such as [kernel].
#pragma once

#include "model/model.h"

struct profile {
	const struct model *model;
	double *stack_ns; // By stack: the time with exactly that stack. Complete after profile_finish().
	u32_vec stacks;   // Those that have any.
	double *class_ns; // Time in short segments, until it is spread over their classes' samples.
	u32_vec classes;
};

void profile_init(struct profile *profile, const struct model *model);
void profile_deinit(struct profile *profile);

// Empties it, in time proportional to what it holds.
void profile_clear(struct profile *profile);

// Adds the thread's time on a core between the two times.
void profile_add_running(struct profile *profile, const struct thread *thread, int64_t from_ns, int64_t to_ns);
void profile_add_class(struct profile *profile, uint32_t class, double time_ns);
void profile_add_stack(struct profile *profile, uint32_t stack, double time_ns);

void profile_finish(struct profile *profile);

// The function that owns the most time (see stack_owner()), as the heaviest stack that ends in it; 0 if it is empty.
uint32_t profile_top_owner(const struct profile *profile);

// Adds each function's time, by its number, to the two arrays. Recursion counts once. Either may be NULL.
void profile_sum_functions(const struct profile *profile, double *self_ns, double *total_ns);
