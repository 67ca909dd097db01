// For formats that have stacks and their weights, but no threads and no times. All zeros is none.
#pragma once

#include "base/percentile.h"
#include "load/formats/import.h"

struct weights {
	double_vec by_stack;
};

void weights_add(struct weights *weights, uint32_t stack, double weight);

// Hands on the source and the weights, and frees them. `unit` is "" for nanoseconds.
void weights_finish(struct weights *weights, struct import *import, const char *unit);
