// Figures as the commands' own texts show them. Use each result's `text` within one expression.
#pragma once

#include "table/render.h"

// One of an answer's figures, in its unit.
struct number_text figure_text(const struct answer *answer, const char *key);

// A whole percentage, never "-0%".
struct number_text percent_text(double fraction);

// "41% (38 to 43)".
struct number_text gain_text(double gain, double low, double high);

// The value of a cell that holds an integer or a real; NaN for any other.
double cell_number(struct cell cell);
