// Every analysis that needs nothing but a trace, by name; and their answers, each computed when first asked for. SQL
// and the viewer show whatever is listed here.
#pragma once

#include "replay/replay.h"
#include "table/answer.h"

// Exactly one of the two functions is set.
struct analysis {
	const char *name; // That of its command.
	const char *summary;
	void (*of_replay)(const struct replay *replay, struct answer *answer);
	void (*of_model)(const struct model *model, struct answer *answer);
};

// Up to one without a name.
extern const struct analysis analyses[];

// NULL if there is none of that name.
const struct analysis *analysis_find(const char *name);

// Any number of threads may share one.
struct answers;

// Both must outlive the result. Without a replay, one is made when first needed.
struct answers *answers_create(const struct model *model, const struct replay *replay);
void answers_destroy(struct answers *answers);

const struct model *answers_model(const struct answers *answers);

// These compute at most once, and their results last until answers_destroy().
const struct replay *answers_replay(struct answers *answers);
const struct answer *answers_get(struct answers *answers, const struct analysis *analysis);
