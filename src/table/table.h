// A typed result: columns with units, and rows of cells. Analyses fill tables; text, JSON and CSV are written from
// them.
#pragma once

#include "base/string_set.h"
#include "base/vec.h"

#include <stdbool.h>

enum unit {
	UNIT_TEXT,
	UNIT_COUNT,    // An integer.
	UNIT_NS,       // An integer; shown as "4.81 s".
	UNIT_FRACTION, // A real; shown as "41%".
	UNIT_NUMBER,   // A real; shown with up to three significant digits.
	UNIT_ID,       // An integer that names something, such as a tid; shown without separators.
	UNIT_FLAG,
	UNIT_TABLE, // A list inside a row: an array of objects in JSON; left out of text and CSV.
	UNIT_ANY,   // Each cell has its own type, as in SQL.
};

struct column {
	const char *key;     // In JSON, CSV and SQL.
	const char *heading; // In text; NULL leaves the column out there.
	enum unit unit;
};

enum cell_type {
	CELL_ABSENT,
	CELL_INTEGER,
	CELL_REAL,
	CELL_TEXT,
	CELL_TABLE
};

// All zeros is an absent figure: no key in JSON, an empty cell elsewhere.
struct cell {
	enum cell_type type;
	union {
		int64_t integer;
		double real;
		const char *text;
		struct table *table;
	};
};

struct table {
	const char *name; // Its key in JSON.
	struct column *columns;
	size_t column_count, row_count;
	VEC(struct cell) cells; // Row by row.
	struct string_set texts;
	bool has_array_rows; // In JSON each row is an array of its values, with null for an absent one.
};

// Copies the name and the columns, with their text.
struct table *table_create(const char *name, const struct column *columns, size_t column_count);
void table_destroy(struct table *table);

// Takes one cell for each column. Text is copied, and a table in a cell becomes this one's to destroy.
void table_add_row(struct table *table, const struct cell *cells);
#define TABLE_ROW(table, ...) table_add_row(table, (const struct cell[]){ __VA_ARGS__ })

// The cell under the column with this key, or an absent one if there is no such column.
struct cell table_get(const struct table *table, size_t row, const char *key);

static inline struct cell cell_absent(void)
{
	return (struct cell){ .type = CELL_ABSENT };
}

static inline struct cell cell_integer(int64_t value)
{
	return (struct cell){ .type = CELL_INTEGER, .integer = value };
}

// NaN and the infinities are absent.
static inline struct cell cell_real(double value)
{
	return __builtin_isfinite(value) ? (struct cell){ .type = CELL_REAL, .real = value } : cell_absent();
}

// A sum of times, to the nearest nanosecond. It stops short of overflowing.
static inline struct cell cell_time(double time_ns)
{
	return cell_integer((int64_t)MIN(time_ns + 0.5, 0x1p62));
}

// NULL is absent.
static inline struct cell cell_text(const char *text)
{
	return text ? (struct cell){ .type = CELL_TEXT, .text = text } : cell_absent();
}

static inline struct cell cell_table(struct table *table)
{
	return (struct cell){ .type = CELL_TABLE, .table = table };
}
