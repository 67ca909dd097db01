// What would that change gain?
#pragma once

#include "base/error.h"
#include "replay/replay.h"
#include "table/answer.h"

// A question as it is typed.
struct question {
	const char *const *faster; // Each "TARGET=P%".
	size_t faster_count;
	double cores;     // Or 0.
	uint32_t workers; // Or 0.
	const char *pool; // Its name or its number; NULL if there is only one to choose.
	bool sets_latency;
	int64_t latency_ns;        // Of a small message between two MPI ranks.
	const char *const *spread; // Each "TARGET=N".
	size_t spread_count;
};

enum {
	MAX_WORKERS = 65536
};

// Splits "TARGET=P%". The caller frees the name.
struct error *speed_up_parse(const char *text, char **name, double *by);

// A question with its names looked up.
struct supposition {
	struct change change;
	struct target *targets;
	struct speed_up *speed_ups;
	struct spread *spreads;
};

// After an error there is nothing to deinit.
struct error *supposition_init(struct supposition *supposition, const struct replay *replay,
			       const struct question *question);
void supposition_deinit(struct supposition *supposition);

// Sets "recorded_ns", "baseline_ns", "predicted_ns", "gain", "low", "high", and "limit" with its "limit_kind". Adds
// "pools".
struct error *whatif_answer(const struct replay *replay, const struct question *question, struct answer *answer);
