// The patterns that cost parallel programs most: stragglers, lock convoys, threads idle while work waits, serial phases
// and oversubscription. docs/frames.md defines each.
#pragma once

#include "analysis/frames/film.h"

// Adds "findings", the costliest first. A pattern that costs less than a twentieth of the run is left out.
void findings_add_table(const struct film *film, struct answer *answer);
