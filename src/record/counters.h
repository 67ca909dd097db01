// The perf counters that a recording can also sample on.
#pragma once

#include "base/error.h"

#include <stdint.h>

struct counter_choice {
	const char *name;
	uint32_t type; // As in struct perf_event_attr.
	uint64_t config, period;
};

// Reads NAME or NAME/PERIOD.
struct error *counter_parse(const char *text, struct counter_choice *choice);

// `number` is the errno of perf_event_open.
struct error *counter_refused(const struct counter_choice *choice, int number) __attribute__((returns_nonnull));
