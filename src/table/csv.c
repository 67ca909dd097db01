#include "table/render.h"

#include "base/memory.h"
#include "base/text.h"
#include "table/number.h"

#include <string.h>

static void write_text(FILE *out, const char *text)
{
	char *safe = text_for_terminal(text);
	char first = safe[strspn(safe, " ")];
	bool is_formula = first && strchr("=+-@", first);
	// Spreadsheets in much of Europe part cells at semicolons.
	bool needs_quotes = is_formula || strpbrk(safe, ",;\"") || *safe == ' ';
	fputs(is_formula ? "\"'" : needs_quotes ? "\"" : "", out);
	for (const char *at = safe; *at; at++) {
		if (*at == '"')
			fputc('"', out);
		fputc(*at, out);
	}
	fputs(needs_quotes ? "\"" : "", out);
	free(safe);
}

// NULL for `cells` writes the keys.
static void write_row(FILE *out, const struct table *table, const struct cell *cells)
{
	const char *separator = "";
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		if (column->unit == UNIT_TABLE)
			continue;
		fputs(separator, out);
		separator = ",";
		struct cell cell = cells ? cells[i] : cell_text(column->key);
		if (cell.type == CELL_TEXT)
			write_text(out, cell.text);
		else
			fputs(number_for_programs(column->unit, cell).text, out);
	}
	fputc('\n', out);
}

void table_write_csv(FILE *out, const struct table *table)
{
	write_row(out, table, NULL);
	for (size_t row = 0; table->column_count && row < table->row_count; row++)
		write_row(out, table, &table->cells.items[row * table->column_count]);
}

void answer_write_figures_csv(FILE *out, const struct answer *answer)
{
	size_t count = answer->figures.count;
	struct table shape = { .columns = must_calloc(count, sizeof *shape.columns), .column_count = count };
	struct cell *cells = must_calloc(count, sizeof *cells);
	for (size_t i = 0; i < count; i++) {
		const struct figure *figure = &answer->figures.items[i];
		shape.columns[i] = (struct column){ .key = figure->key, .unit = figure->unit };
		cells[i] = figure->value;
	}
	write_row(out, &shape, NULL);
	write_row(out, &shape, cells);
	free(cells);
	free(shape.columns);
}
