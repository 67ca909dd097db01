// `taut report` for another tool's file: every part of the usual answer that the file supports, and what it holds.
#pragma once

#include "model/profile.h"
#include "replay/replay.h"
#include "table/answer.h"

void imported_report_answer(const struct replay *replay, struct answer *answer);

// Whether the file's own weight is the number of its samples, though the model has their times too.
bool imported_counts_samples(const struct model *model);

// Adds one for each of the thread's samples.
void imported_add_sample_counts(struct profile *profile, const struct thread *thread);
