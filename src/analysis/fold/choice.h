// From what the user named to the instances that are folded.
#pragma once

#include "analysis/fold/groups.h"
#include "base/error.h"

// `text` is as in struct fold_question, and `repeats` are all of the model's. After an error there is nothing to
// deinit.
struct error *fold_choose(const struct model *model, const repeat_vec *repeats, const char *text, struct repeat *chosen,
			  struct grouping *grouping);
