// The tree of calls, or of callers, down to what a screen can show.
#pragma once

#include "model/profile.h"
#include "table/answer.h"

struct flame_options {
	bool is_inverted;   // The roots are the innermost functions, and their children their callers.
	const bool *stacks; // By stack: those to count. NULL for all.
	// The functions from a root down to the node that is to fill the width. Only that node's ancestors and
	// descendants are given.
	const uint32_t *focus;
	size_t focus_depth;
	size_t width_pixels; // Nodes narrower than one are left out.
};

// Sets "total_ns". Adds "nodes", each before its children and the heaviest child first: depth (from 0), function (its
// number), total_ns, self_ns (the time of stacks that end there) and, if any, inferred_ns (of those in which this call
// was not seen but inferred). Adds "functions", those that the nodes name: id, name, short_name, module, is_standard,
// and their self_ns and total_ns in all the stacks that count. Time without a stack has the function 0.
void flame_answer(const struct profile *profile, const struct flame_options *options, struct answer *answer);
