// Reads an analysis's answer, and fails the test if what is asked for is not there.
#pragma once

#include "table/answer.h"
#include "unit.h"

#define assert_near(value, expected, tolerance)                                                                        \
	do {                                                                                                           \
		double value_ = (double)(value);                                                                       \
		if (!(__builtin_fabs(value_ - (double)(expected)) <= (double)(tolerance)))                             \
			fail_msg("%s is %.6g, not %.6g", #value, value_, (double)(expected));                          \
	} while (0)

double figure_number(const struct answer *answer, const char *key);

// The number under `key`, in the first row whose `name_key` is the text `name`.
double row_number(const struct table *table, const char *name_key, const char *name, const char *key);

// The named columns of each row, as in "main 10ms, worker 2.5ms", for assert_owned_equal(). Keys are parted by spaces.
// Times are in milliseconds, reals have three significant digits, and an absent cell is "-".
char *rows_text(const struct table *table, const char *keys);

// The first warning that holds the phrase, or NULL.
const char *warning_with(const struct answer *answer, const char *phrase);
