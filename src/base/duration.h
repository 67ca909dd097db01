// Lengths of time as people type and read them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MICROSECOND_NS INT64_C(1000)
#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS INT64_C(1000000000)
// About 4.5 years. No time in taut is larger, so that sums of a few cannot overflow.
#define MAX_TIME_NS (INT64_C(1) << 57)

// Reads "1.5s" or "200ms"; the units are ns, us, µs, ms, s, m, min and h, and 0 needs none. False for anything else.
bool duration_parse(const char *text, int64_t *ns);

struct duration_text {
	char text[24];
};

// Three significant digits: "4.81 s", "210 ms". Use as duration_text(ns).text within one expression.
struct duration_text duration_text(int64_t ns);
