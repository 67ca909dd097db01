#include "table/render.h"

#include "base/memory.h"
#include "base/text.h"

#include <sys/param.h>

enum {
	GAP_COLUMNS = 2,
	NARROWEST_TEXT_COLUMNS = 16
};

struct shown_column {
	size_t index, width;
	bool is_text;
};

typedef VEC(struct shown_column) shown_columns;

static struct cell cell_at(const struct table *table, size_t row, size_t column)
{
	return table->cells.items[row * table->column_count + column];
}

static char *cell_shown(const struct table *table, size_t row, size_t column, size_t width)
{
	struct cell cell = cell_at(table, row, column);
	if (cell.type == CELL_TEXT)
		return text_fitted(cell.text, width);
	return must_strdup(number_text(table->columns[column].unit, cell).text);
}

static size_t width_of(char *owned)
{
	size_t width = text_width(owned);
	free(owned);
	return width;
}

static shown_columns measure(const struct table *table, size_t rows)
{
	shown_columns columns = { 0 };
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		if (!column->heading || column->unit == UNIT_TABLE)
			continue;
		struct shown_column shown = { i, width_of(text_for_terminal(column->heading)),
					      column->unit == UNIT_TEXT };
		bool has_value = rows == 0 || column->unit == UNIT_ANY;
		for (size_t row = 0; row < rows; row++) {
			size_t width = width_of(cell_shown(table, row, i, SIZE_MAX));
			shown.width = MAX(shown.width, width);
			shown.is_text |= column->unit == UNIT_ANY && cell_at(table, row, i).type == CELL_TEXT;
			has_value |= cell_at(table, row, i).type != CELL_ABSENT;
		}
		if (has_value)
			vec_push(&columns, shown);
	}
	return columns;
}

static size_t width_with_limit(const shown_columns *columns, size_t limit)
{
	size_t total = 0;
	vec_each(column, columns)
		total += (column->is_text ? MIN(column->width, limit) : column->width) + GAP_COLUMNS;
	return total;
}

static void narrow(shown_columns *columns, struct text_layout layout)
{
	size_t limit = MAX(layout.max_width, NARROWEST_TEXT_COLUMNS);
	while (limit > NARROWEST_TEXT_COLUMNS &&
	       layout.indent + width_with_limit(columns, limit) > layout.max_width + GAP_COLUMNS)
		limit--;
	vec_each(column, columns)
		if (column->is_text)
			column->width = MIN(column->width, limit);
}

// Spaces are owed until something follows them, so that no line ends in one.
static void write_cell(FILE *out, const struct shown_column *column, char *owned, size_t *owed_spaces)
{
	size_t width = text_width(owned);
	size_t padding = column->width - MIN(width, column->width);
	*owed_spaces += column->is_text ? 0 : padding;
	if (*owned) {
		fprintf(out, "%*s%s", (int)*owed_spaces, "", owned);
		*owed_spaces = 0;
	}
	*owed_spaces += (column->is_text ? padding : 0) + GAP_COLUMNS;
	free(owned);
}

void table_write_text(FILE *out, const struct table *table, struct text_layout layout)
{
	size_t rows = layout.max_rows ? MIN(layout.max_rows, table->row_count) : table->row_count;
	shown_columns columns = measure(table, rows);
	if (layout.max_width)
		narrow(&columns, layout);
	size_t owed_spaces = layout.indent;
	fputs(layout.bold_headings ? "\033[1m" : "", out);
	vec_each(column, &columns)
		write_cell(out, column, text_fitted(table->columns[column->index].heading, column->width),
			   &owed_spaces);
	fputs(layout.bold_headings ? "\033[0m\n" : "\n", out);
	for (size_t row = 0; row < rows; row++) {
		owed_spaces = layout.indent;
		vec_each(column, &columns)
			write_cell(out, column, cell_shown(table, row, column->index, column->width), &owed_spaces);
		fputc('\n', out);
	}
	if (rows < table->row_count)
		fprintf(out, "%*s… and %s more\n", (int)layout.indent, "",
			number_text(UNIT_COUNT, cell_integer((int64_t)(table->row_count - rows))).text);
	vec_deinit(&columns);
}
