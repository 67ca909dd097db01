// What happens inside one typical instance of something that repeats. The instances of a similar length are laid over
// one another, so that their few samples each add up to a fine picture, and that is cut into phases.
#pragma once

#include "base/error.h"
#include "model/model.h"
#include "table/answer.h"

struct fold_question {
	// A region, a span, a progress point, a lock, or any other target, around which a repeating event is then
	// looked for. NULL for whatever repeats around the most samples.
	const char *target;
	size_t group; // From 0, by their total time.
};

// Adds the tables "phases", "groups" and "repeats", even after an error, such as that there are too few instances.
struct error *fold_answer(const struct model *model, struct fold_question question, struct answer *answer);

// Destroys the error, which may be NULL, and makes it the figure "reason".
void fold_give_reason(struct answer *answer, struct error *error);

// Without a target, and with a reason instead of an error.
void fold_usual_answer(const struct model *model, struct answer *answer);
