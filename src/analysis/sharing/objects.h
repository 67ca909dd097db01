// The data behind the transfers, and the data that stays where it is.
#pragma once

#include "analysis/sharing/flows.h"

// Adds "objects", with the fields and the lines of code of each.
void objects_answer(struct flows *flows, struct answer *answer);

// Adds "homes".
void homes_answer(struct flows *flows, struct answer *answer);
