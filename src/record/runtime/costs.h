// Measures what recording adds to the program, by doing here the same steps that the runtime does there.
#pragma once

#include "format/records.h"

#include <stdbool.h>

// Fills in the costs of an event and a wait and, with `has_timer`, of a sample. Takes well under a millisecond.
void costs_measure(struct record_run *run, bool uses_counter, bool has_timer);
