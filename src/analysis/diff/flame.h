// The tree of calls with the time of both sides, for a red and blue flame graph.
#pragma once

#include "analysis/diff/comparison.h"
#include "analysis/views/selection.h"
#include "table/answer.h"

// Sets "good_ns" and "bad_ns". Adds "nodes", each before its children and the widest child first: depth (from 0), name,
// good_ns and bad_ns with all that it calls, and due_ns, which is the good side's time at the bad side's speed. A
// node's width is the sum of the two sides, so that what is gone and what is new both show. Those under a 2,500th are
// left out.
void diff_flame_answer(const struct comparison *comparison, enum weight weight, struct answer *answer);
