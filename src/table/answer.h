// All that one command has to say: single figures, tables and warnings. All zeros is an empty answer.
#pragma once

#include "table/table.h"

struct figure {
	const char *key;
	enum unit unit;
	struct cell value;
};

struct answer {
	VEC(struct figure) figures;
	VEC(struct table *) tables; // The first is the one that CSV shows unless another is asked for.
	VEC(const char *) warnings;
	struct string_set texts;
};

void answer_deinit(struct answer *answer);

// These copy their text. A warning that is already there is not added again.
void answer_set(struct answer *answer, const char *key, enum unit unit, struct cell value);
void answer_warn(struct answer *answer, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Makes an empty table that the answer owns.
struct table *answer_add_table(struct answer *answer, const char *name, const struct column *columns,
			       size_t column_count);

// An absent cell, or NULL, when there is none of that name.
struct cell answer_get(const struct answer *answer, const char *key);
struct table *answer_table(const struct answer *answer, const char *name);
