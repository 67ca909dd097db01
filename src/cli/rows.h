// Reading the rows of an answer's tables, for a command's own text.
#pragma once

#include "table/render.h"

struct row {
	const struct table *table;
	size_t index;
};

// NULL and NaN where the cell is absent.
const char *row_text(struct row row, const char *key);
double row_number(struct row row, const char *key);
const struct table *row_table(struct row row, const char *key);

// As people read it, in its column's unit. Use the result's `text` within one expression.
struct number_text row_figure(struct row row, const char *key);

// "reprice (cart.c:212)", from a function and a place; NULL without a function.
const char *row_code(struct string_set *texts, struct row row, const char *function_key, const char *place_key);

// "reprice (cart.c:212) 88%, log (log.c:7) 9%", from the first rows of a table that owners_table() made.
const char *owners_text(struct string_set *texts, const struct table *owners);
