// Answers "what if?" by running the recording again with something changed. After replay_init(), any number of
// threads may ask at once.
#pragma once

#include "replay/doubts.h"
#include "replay/limit.h"

struct replay {
	struct plan plan;
	struct doubts doubts;
	double baselines_ns[RULES_COUNT]; // With no change, and without taut's own cost.
	double costly_ns;                 // The same with that cost left in.
	// By how much that is longer than the recording, as a share of it. Agreement is necessary, but proves little.
	double mismatch;
	double blind; // The share of the run that may be waits for other threads, of which the trace knows no waker.
	double timed_out;     // The share that is time-outs which a faster thread might have forestalled.
	double first_done_ns; // Of the likeliest baseline; see struct outcome.
	size_t stalls;
};

// Past this mismatch, a replay is not to be trusted.
#define MISMATCH_LIMIT 0.05

// Past this blind share, a gain of nothing means nothing.
#define BLIND_LIMIT 0.5

void replay_init(struct replay *replay, const struct model *model);
void replay_deinit(struct replay *replay);

// Gains are shares of the baseline.
struct prediction {
	double baseline_ns, predicted_ns;
	double gain, low, high;
	double rules_width; // How much of the range is due to rules that could have gone either way.
	double cut_width;   // And how much to not knowing which of the interrupted threads matter.
};

// The likeliest gain alone, from one simulation.
double replay_gain(const struct replay *replay, const struct change *change);

// With its range, from five.
struct prediction replay_predict(const struct replay *replay, const struct change *change);

// The likeliest course of the changed run. The caller calls course_deinit().
struct outcome replay_course(const struct replay *replay, const struct change *change, struct course *course);

struct limit replay_limit(const struct replay *replay, const struct change *change);
