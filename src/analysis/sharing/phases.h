// How sharing changes in the course of a run.
#pragma once

#include "analysis/sharing/flows.h"

// Adds "timeline", in equal steps, and "phases": stretches in which much the same threads pass much the same data.
void sharing_phases_answer(struct flows *flows, struct answer *answer);
