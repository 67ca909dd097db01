// The live experiments of a trace, as they were measured. All zeros is none.
#pragma once

#include "base/string_set.h"
#include "format/records.h"

#include <stdbool.h>

// The point of experiments that each take a whole run.
#define WHOLE_RUN "whole run"

// Equal texts have equal pointers.
struct live_question {
	const char *target;
	double by;
};

struct live_measure {
	const char *point;
	bool is_latency;
};

struct visits {
	uint32_t measure;
	uint64_t count, arrivals;
	int64_t in_flight_ns;
};

enum {
	BASELINE = UINT32_MAX
};

struct experiment {
	uint64_t series;
	uint32_t question; // Or BASELINE.
	enum sampler sampler;
	int64_t at_ns, length_ns, delay_ns, stolen_ns, preempted_ns;
	size_t first_visits, visits_count;
};

struct experiments {
	VEC(struct live_question) questions;
	VEC(struct live_measure) measures;
	VEC(struct experiment) all; // Those of one series are together, and in time order.
	VEC(struct visits) visits;
	struct string_set texts;
	struct map question_numbers, measure_numbers;
};

void experiments_deinit(struct experiments *experiments);

// Takes a `question`, `experiment` or `visits` record.
void experiments_add(struct experiments *experiments, const struct record *record);

// The index of the question, which is added if it is new.
uint32_t experiments_question(struct experiments *experiments, const char *target, double by);

// All zeros if the point was not passed.
struct visits experiment_visits(const struct experiments *experiments, const struct experiment *experiment,
				uint32_t measure);
