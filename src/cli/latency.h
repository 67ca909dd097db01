// The text of latencies, which `report` and `whatif` also print for a server.
#pragma once

#include "table/render.h"

// The tables that follow the verdict, from the keys that start with `prefix`.
void latency_print(FILE *out, const struct answer *answer, const char *prefix);

// "latency.predictions", if the answer has them.
void latency_print_predictions(FILE *out, const struct answer *answer);
