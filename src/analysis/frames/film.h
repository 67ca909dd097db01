// The run as a sequence of frames. (A `struct frame` is a stack's, so one of these is a shot.)
#pragma once

#include "analysis/frames/activities.h"

// Equal frames, merged: the same number of threads in each posture.
struct combination {
	int64_t matched_ns, matched_count;
	size_t turns_before; // After this many turns, the threads were in it for the first time.
	uint32_t in_state[STATE_COUNT];
};

// It lasts until the next shot, or the model's end.
struct shot {
	int64_t from_ns;
	uint32_t combination;
	bool matches;
};

struct film {
	const struct model *model;
	struct activities activities;
	VEC(struct combination) combinations;
	VEC(struct shot) shots;
};

// Without a condition, every shot matches. The film needs its deinit even after an error.
struct error *film_init(struct film *film, const struct model *model, const struct frames_condition *condition);
void film_deinit(struct film *film);

static inline int64_t shot_end_ns(const struct film *film, const struct shot *shot)
{
	return shot == vec_last(&film->shots) ? film->model->to_ns : shot[1].from_ns;
}
