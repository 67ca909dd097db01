// What `taut messages` shares with the first screen.
#pragma once

#include "table/render.h"

// A paragraph, from the figures whose keys begin with `prefix`.
void messages_print_efficiency(FILE *out, const struct answer *answer, const char *prefix);
