// Measures what one perf sample takes from the thread that it interrupts.
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

// Samples the calling thread for under a millisecond as `attributes` say, but faster. Returns 0 if it cannot.
int64_t sample_cost_ns(const struct perf_event_attr *attributes);
