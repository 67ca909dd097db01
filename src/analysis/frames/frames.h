// For how long were the threads in this combination of states? Time is cut into frames, within which no thread changes
// its state or its region. To ask with an SQL expression, see sql/where.h.
#pragma once

#include "model/target.h"
#include "table/answer.h"

// Something that threads are counted in: a state, or a target.
struct frames_term {
	bool is_state;
	enum state state;
	struct target target;
};

// From "running", "runnable", "waiting" or a target. After an error there is nothing to deinit.
struct error *frames_term_init(struct frames_term *term, const struct model *model, const char *text);
void frames_term_deinit(struct frames_term *term);

enum {
	FRAMES_MAX_TERMS = 64
};

struct frames_condition {
	const struct frames_term *terms;
	size_t term_count;
	// Asked once for each different `counts`: how many threads are in each term.
	struct error *(*test)(void *context, const uint32_t *counts, bool *holds);
	void *context;
};

// Sets "total_ns", "matched_ns", "matched_share" and "is_estimate". Adds "states", the merged frames that meet the
// condition, longest first. Without a condition all match, and it adds "findings". With one it sets "interval_count"
// and adds "intervals": the matching stretches in order, or the longest 10,000 of them. docs/frames.md lists the
// columns. The only errors are those of the test.
struct error *frames_answer(const struct model *model, const struct frames_condition *condition, struct answer *answer);
