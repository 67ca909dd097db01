// Gives each class of work its samples, weighs them, and finds how much of its time they leave unaccounted for.
#pragma once

#include "model/model.h"

// Needs each thread's `classes`, and each class's `ran_ns`.
void votes_count(struct model *model);
