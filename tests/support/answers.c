#include "support/answers.h"

#include "base/memory.h"

#include <stdio.h>

static double number_in(struct cell cell, const char *key)
{
	if (cell.type != CELL_INTEGER && cell.type != CELL_REAL)
		fail_msg("'%s' is not a number", key);
	return cell.type == CELL_INTEGER ? (double)cell.integer : cell.real;
}

double figure_number(const struct answer *answer, const char *key)
{
	return number_in(answer_get(answer, key), key);
}

double row_number(const struct table *table, const char *name_key, const char *name, const char *key)
{
	for (size_t row = 0; table && row < table->row_count; row++) {
		struct cell cell = table_get(table, row, name_key);
		if (cell.type == CELL_TEXT && strcmp(cell.text, name) == 0)
			return number_in(table_get(table, row, key), key);
	}
	fail_msg("no row has the %s '%s'", name_key, name);
	return 0;
}

static void write_cell(FILE *out, const struct table *table, size_t row, const char *key)
{
	size_t column = 0;
	while (column < table->column_count && strcmp(table->columns[column].key, key) != 0)
		column++;
	assert_true(column < table->column_count);
	struct cell cell = table_get(table, row, key);
	if (cell.type == CELL_TEXT)
		fputs(cell.text, out);
	else if (cell.type == CELL_INTEGER && table->columns[column].unit == UNIT_NS)
		fprintf(out, "%gms", (double)cell.integer / 1e6);
	else if (cell.type == CELL_INTEGER)
		fprintf(out, "%lld", (long long)cell.integer);
	else if (cell.type == CELL_REAL)
		fprintf(out, "%.3g", cell.real);
	else
		fputc('-', out);
}

char *rows_text(const struct table *table, const char *keys)
{
	assert_non_null(table);
	char *text = NULL;
	size_t size_bytes = 0;
	FILE *out = open_memstream(&text, &size_bytes);
	for (size_t row = 0; row < table->row_count; row++) {
		char *words = must_strdup(keys);
		char *rest = words;
		fputs(row ? ", " : "", out);
		for (const char *key; (key = strsep(&rest, " "));) {
			write_cell(out, table, row, key);
			fputs(rest ? " " : "", out);
		}
		free(words);
	}
	fclose(out);
	return text;
}

const char *warning_with(const struct answer *answer, const char *phrase)
{
	vec_each(warning, &answer->warnings)
		if (strstr(*warning, phrase))
			return *warning;
	return NULL;
}
