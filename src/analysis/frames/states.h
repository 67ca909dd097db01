// The table of merged frames.
#pragma once

#include "analysis/frames/film.h"

// Adds "states": the combinations that matched, longest first. Past a thousand, the rest share the last row.
void states_add_table(const struct film *film, struct answer *answer);
