// The things that repeat in a run, and their instances.
#pragma once

#include "model/model.h"

enum repeat_kind {
	REPEAT_REGION,
	REPEAT_SPAN,     // Those that end on the thread that began them.
	REPEAT_PROGRESS, // From one visit to the thread's next.
	REPEAT_LOCK,     // Each time that it is held.
	REPEAT_EVENT,    // From one call at a site to the thread's next, without the time in it.
};

struct repeat {
	enum repeat_kind kind;
	uint32_t family;
	const struct event *example;
	size_t count; // Of the events that begin an instance.
};

typedef VEC(struct repeat) repeat_vec;

struct instance {
	const struct thread *thread;
	int64_t from_ns, to_ns;
	double length_ns;    // See grouping_init().
	double preempted_ns; // Within that length.
	uint32_t first_sample, sample_count;
};

typedef VEC(struct instance) instance_vec;

// Lists all but the locks, the most frequent first. `threads` may be NULL, or marks those whose events count.
void repeats_list(const struct model *model, const bool *threads, repeat_vec *repeats);

// Appends those that began and ended within the model, thread by thread. Of nested ones, the outermost counts.
void repeat_instances(const struct model *model, const struct repeat *repeat, const bool *threads,
		      instance_vec *instances);

// "region", "progress".
const char *repeat_kind_name(enum repeat_kind kind);

// "region parse", "the time between calls to read at main.c:40".
const char *repeat_label(struct string_set *texts, const struct model *model, const struct repeat *repeat);
