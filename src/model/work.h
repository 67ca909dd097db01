// Which code the time of each segment went to.
//
// Switch records say exactly how long a segment ran, but most segments are too short to have samples of their own. So
// segments are put in classes: the same thread, sites, objects, regions and held locks, and a similar length. A class
// with little time takes in all threads of one entry function, and all objects of one family. Its samples then speak
// for every segment in it.
#pragma once

#include "model/model.h"

// Fills in the model's classes, votes and contexts, and each thread's `classes`. The last step of loading.
void work_classify(struct model *model);
// The same for a model that has slices instead of samples.
void work_classify_exactly(struct model *model);

// A segment that ran for this long has enough samples to speak for itself.
static inline int64_t work_long_ns(const struct model *model)
{
	return 2 * model->period_ns;
}
