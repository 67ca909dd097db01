// Live experiments, from a finished recording to the end of the program. docs/causal.md tells the method.
#pragma once

#include "base/string_set.h"
#include "record/recording.h"

enum {
	MAX_TARGETS = 15,
	MAX_PROGRESS = 4,
};

struct words {
	const char *const *items;
	size_t count;
};

struct asked {
	const char *target;
	double by;
};

struct causal_options {
	const struct recording_options *recording; // As it was made; for whole runs, with the runtime's path.
	const char *log_path;                      // The trace to add to: the recording's own, or an earlier one.

	const struct asked *asked; // Without any, the replay chooses.
	size_t asked_count;
	double fixed_by; // What the chosen targets are all tested at; NaN for curves.
	int curve_steps; // Up to 100%.
	struct words binary_scopes, source_scopes;
	struct words progress; // Each a function or FILE:LINE.

	bool is_end_to_end;
	int64_t most_runs; // Or 0.
	int input;         // What each further run reads, from `input_offset` on; or -1.
	int64_t input_offset;
	double precision;     // Half the width at which an interval is narrow enough.
	int64_t duration_ns;  // Or 0.
	bool stops_when_done; // Return once the intervals are narrow, instead of watching for a new phase.

	// Told at once, while the program runs.
	void (*on_note)(const char *text);
	void (*on_problem)(const char *text);
};

struct causal_outcome {
	uint64_t series;
	struct string_set problems; // Why there is less than was asked for, each with its remedy.
	bool has_only_unknown_names;
};

// Whether live experiments can have such a target at all.
struct error *causal_check_target(const char *target);

// Whether experiments on the program can be added to the file.
struct error *causal_check_log(const char *path, const char *program);

// Returns when the program has ended or the experiments are done. The caller frees the outcome's problems.
struct error *causal_run(const struct causal_options *options, struct recording *recording,
			 struct causal_outcome *outcome);
