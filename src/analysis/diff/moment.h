// Why did a thread stall at this moment, and how does that differ from its ordinary waits?
#pragma once

#include "base/error.h"
#include "model/model.h"
#include "table/answer.h"

// Takes the most unusual wait at that time, of the thread with this id unless `tid` is 0. Where none is unusual, a long
// stretch of work between two calls may be the stall. Sets "length_ns", "stall.*", "cause", "likelihood" and
// "departure". Adds "links", "alternatives", "steps" and "others", the other threads' waits at that time.
struct error *moment_answer(const struct model *model, int64_t time_ns, int64_t tid, struct answer *answer);
