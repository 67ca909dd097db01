// From what a user types to the places of a plan.
#pragma once

#include "causal/layout.h"
#include "causal/logbook.h"

_Static_assert(MAX_TARGETS == LIVE_PLACES - 1, "each target needs a place, and the counted event one more");

// Sets each text's place, or says why it has none and sets 0. Returns how many names the program does not have.
// `trace_path` is the model's.
size_t targets_place(struct layout *layout, const char *trace_path, struct words texts, live_places *places,
		     struct logbook *logbook);

// Adds the call sites at the stack's innermost line or address to the place.
void targets_place_site(struct layout *layout, live_places place, uint32_t stack);

// The code of a function or of FILE:LINE, for the caller to free; empty after a problem.
extent_vec targets_find_progress(const struct model *model, const char *text, struct logbook *logbook);
