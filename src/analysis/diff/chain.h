// The chain from a stall's cause to the stall, beside the chain of ordinary stalls of its kind.
#pragma once

#include "analysis/diff/beam.h"
#include "table/answer.h"

struct chain_question {
	struct match *match;
	const struct model *model;
	struct stall stall;
	// What it is compared with, in this model or another. There may be none.
	const struct model *usual_model;
	stall_vec usual;
	const struct habits *habits;
	double speed;      // How many times as long work takes here as there.
	const char *whose; // Completes "the chain of": "the good run".
};

// Tables for cells, and texts that are kept in `texts`.
struct chain_story {
	// From cause to symptom: thread, state, function, place, waiting_for, time_ns, usual_ns, hand_over, edge,
	// departs.
	struct table *links;
	// Where weak edges could have led instead: function, thread, time_ns, likelihood.
	struct table *alternatives;
	const char *cause; // The function of the link that departs most, or NULL.
	const char *departure;
	double likelihood;
};

struct chain_story chain_tell(const struct chain_question *question, struct string_set *texts);
// For one whose tables have not been handed on.
void chain_story_deinit(struct chain_story *story);
