// Splits lines of CSV into rows of cells, and finds the header among them.
#pragma once

#include "base/vec.h"
#include "load/formats/csv_cells.h"

#include <csv.h>

struct csv_rows {
	struct csv_parser parser;
	VEC(char) text;
	VEC(size_t) starts; // Of each cell in `text`.
	bool is_open;       // The last line ended within quotes.
};

void csv_rows_init(struct csv_rows *rows, char separator);
void csv_rows_deinit(struct csv_rows *rows);

// Takes a line without its end. Returns true if that completes a row, whose cells then last until the next call.
bool csv_rows_feed(struct csv_rows *rows, const char *line, size_t size_bytes);

// Without spaces around it; empty past the end of the row.
const char *csv_rows_cell(const struct csv_rows *rows, size_t index);

struct csv_header {
	char separator;
	size_t line; // From 1.
	size_t cell_count;
	size_t cells[COLUMN_COUNT]; // SIZE_MAX for a column that it lacks.
	int units[COLUMN_COUNT];
};

// Looks through the first lines for the row, and the separator, that give the most of taut's columns. False if no
// row has two of them, one a time.
bool csv_header_find(const char *head, struct csv_header *header);
