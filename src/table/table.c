#include "table/table.h"

#include "base/memory.h"

#include <string.h>

struct table *table_create(const char *name, const struct column *columns, size_t column_count)
{
	struct table *table = must_calloc(1, sizeof *table);
	table->name = string_set_intern(&table->texts, name);
	table->columns = must_calloc(column_count, sizeof *columns);
	table->column_count = column_count;
	for (size_t i = 0; i < column_count; i++) {
		table->columns[i] = columns[i];
		table->columns[i].key = string_set_intern(&table->texts, columns[i].key);
		if (columns[i].heading)
			table->columns[i].heading = string_set_intern(&table->texts, columns[i].heading);
	}
	return table;
}

void table_destroy(struct table *table)
{
	if (!table)
		return;
	vec_each(cell, &table->cells)
		if (cell->type == CELL_TABLE)
			table_destroy(cell->table);
	vec_deinit(&table->cells);
	string_set_deinit(&table->texts);
	free(table->columns);
	free(table);
}

void table_add_row(struct table *table, const struct cell *cells)
{
	for (size_t i = 0; i < table->column_count; i++) {
		struct cell cell = cells[i];
		if (cell.type == CELL_TEXT)
			cell.text = string_set_intern(&table->texts, cell.text);
		vec_push(&table->cells, cell);
	}
	table->row_count++;
}

struct cell table_get(const struct table *table, size_t row, const char *key)
{
	for (size_t i = 0; row < table->row_count && i < table->column_count; i++)
		if (strcmp(table->columns[i].key, key) == 0)
			return table->cells.items[row * table->column_count + i];
	return cell_absent();
}
