// Measures what perf's sampling takes from the threads that it samples.
#pragma once

#include "format/records.h"

#include <linux/perf_event.h>

// Fills in the run's `sample_cost` and `switch_cost`, or leaves 0 for what it cannot measure. It samples the calling
// thread for about a millisecond as `attributes` say, but faster.
void sampling_costs_measure(const struct perf_event_attr *attributes, struct record_run *run);
