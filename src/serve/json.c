#include "serve/json.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <resolv.h>
#include <stdio.h>
#include <string.h>

static const char *const unit_names[] = {
	[UNIT_TEXT] = "text",         [UNIT_COUNT] = "count",   [UNIT_NS] = "ns",
	[UNIT_FRACTION] = "fraction", [UNIT_NUMBER] = "number", [UNIT_ID] = "id",
	[UNIT_FLAG] = "flag",         [UNIT_TABLE] = "table",   [UNIT_ANY] = "any",
};

static void write_string(yajl_gen json, const char *text)
{
	if (!text)
		return;
	char *valid = text_as_utf8(text);
	yajl_gen_string(json, (const unsigned char *)valid, strlen(valid));
	free(valid);
}

static void write_absent(yajl_gen json, const char *key)
{
	if (!key)
		yajl_gen_null(json);
}

void json_object(yajl_gen json, const char *key)
{
	write_string(json, key);
	yajl_gen_map_open(json);
}

void json_end_object(yajl_gen json)
{
	yajl_gen_map_close(json);
}

void json_array(yajl_gen json, const char *key)
{
	write_string(json, key);
	yajl_gen_array_open(json);
}

void json_end_array(yajl_gen json)
{
	yajl_gen_array_close(json);
}

void json_integer(yajl_gen json, const char *key, int64_t value)
{
	write_string(json, key);
	yajl_gen_integer(json, value);
}

void json_flag(yajl_gen json, const char *key, bool value)
{
	write_string(json, key);
	yajl_gen_bool(json, value);
}

void json_real(yajl_gen json, const char *key, double value)
{
	if (!isfinite(value)) {
		write_absent(json, key);
		return;
	}
	char text[32];
	write_string(json, key);
	yajl_gen_number(json, text, (size_t)snprintf(text, sizeof text, "%.15g", value));
}

void json_text(yajl_gen json, const char *key, const char *text)
{
	if (!text) {
		write_absent(json, key);
		return;
	}
	write_string(json, key);
	write_string(json, text);
}

void json_bytes(yajl_gen json, const char *key, const uint8_t *bytes, size_t size_bytes)
{
	size_t room = size_bytes / 3 * 4 + 5;
	char *text = must_calloc(room, 1);
	int length = b64_ntop(bytes, size_bytes, text, room);
	write_string(json, key);
	yajl_gen_string(json, (const unsigned char *)text, (size_t)length);
	free(text);
}

static void write_cell(yajl_gen json, const char *key, enum unit unit, struct cell cell, size_t max_rows)
{
	if (cell.type == CELL_INTEGER && unit == UNIT_FLAG)
		json_flag(json, key, cell.integer);
	else if (cell.type == CELL_INTEGER)
		json_integer(json, key, cell.integer);
	else if (cell.type == CELL_REAL)
		json_real(json, key, cell.real);
	else if (cell.type == CELL_TEXT)
		json_text(json, key, cell.text);
	else if (cell.type == CELL_TABLE && cell.table)
		json_table(json, key, cell.table, max_rows);
}

void json_table(yajl_gen json, const char *key, const struct table *table, size_t max_rows)
{
	json_object(json, key);
	json_array(json, "columns");
	for (const struct column *column = table->columns; column < table->columns + table->column_count; column++) {
		json_object(json, NULL);
		json_text(json, "key", column->key);
		json_text(json, "heading", column->heading);
		json_text(json, "unit", unit_names[column->unit]);
		json_end_object(json);
	}
	json_end_array(json);
	json_array(json, "rows");
	for (size_t row = 0; row < MIN(table->row_count, max_rows); row++) {
		json_object(json, NULL);
		for (size_t i = 0; i < table->column_count; i++)
			write_cell(json, table->columns[i].key, table->columns[i].unit,
				   table->cells.items[row * table->column_count + i], max_rows);
		json_end_object(json);
	}
	json_end_array(json);
	json_integer(json, "row_count", (int64_t)table->row_count);
	json_end_object(json);
}

void json_answer(yajl_gen json, const char *key, const struct answer *answer, size_t max_rows)
{
	json_object(json, key);
	json_array(json, "warnings");
	vec_each(warning, &answer->warnings)
		json_text(json, NULL, *warning);
	json_end_array(json);
	json_object(json, "figures");
	vec_each(figure, &answer->figures)
		write_cell(json, figure->key, figure->unit, figure->value, max_rows);
	json_end_object(json);
	json_object(json, "units");
	vec_each(figure, &answer->figures)
		json_text(json, figure->key, unit_names[figure->unit]);
	json_end_object(json);
	json_object(json, "tables");
	vec_each(table, &answer->tables)
		json_table(json, (*table)->name, *table, max_rows);
	json_end_object(json);
	json_end_object(json);
}
