#include "table/render.h"

#include "base/memory.h"
#include "base/text.h"
#include "table/number.h"

#include <string.h>
#include <yajl/yajl_gen.h>

enum {
	JSON_SCHEMA = 1
};

// yajl escapes only the controls below the space, and the others must not reach a terminal either. It hands over
// whole characters, and a character that is not ASCII can only stand in a string.
static void print(void *out, const char *json, size_t size_bytes)
{
	const char *end = json + size_bytes;
	for (const char *at = json; at < end; at++) {
		const unsigned char *bytes = (const unsigned char *)at;
		bool is_control =
			bytes[0] == 0x7f || ((bytes[0] == 0xc2 || bytes[0] == 0xe2) && !text_safe_character_bytes(at));
		if (!is_control)
			continue;
		fwrite(json, 1, (size_t)(at - json), out);
		size_t length = bytes[0] == 0x7f ? 1 : bytes[0] == 0xc2 ? 2 : 3;
		fprintf(out, "\\u%04x",
			length < 3 ? bytes[length - 1] : 0x2000 | (bytes[1] & 0x3f) << 6 | (bytes[2] & 0x3f));
		json = at + length;
	}
	fwrite(json, 1, (size_t)(end - json), out);
}

static void write_string(yajl_gen json, const char *text)
{
	char *valid = text_as_utf8(text);
	yajl_gen_string(json, (const unsigned char *)valid, strlen(valid));
	free(valid);
}

static void write_table(yajl_gen json, const struct table *table);

static void write_value(yajl_gen json, enum unit unit, struct cell cell)
{
	struct number_text number = number_for_programs(unit, cell);
	if (cell.type == CELL_TEXT)
		write_string(json, cell.text);
	else if (cell.type == CELL_TABLE && cell.table)
		write_table(json, cell.table);
	else if (*number.text)
		yajl_gen_number(json, number.text, strlen(number.text));
	else
		yajl_gen_null(json);
}

static void write_row(yajl_gen json, const struct table *table, const struct cell *cells)
{
	yajl_gen_map_open(json);
	for (size_t i = 0; i < table->column_count; i++) {
		if (cells[i].type == CELL_ABSENT)
			continue;
		write_string(json, table->columns[i].key);
		write_value(json, table->columns[i].unit, cells[i]);
	}
	yajl_gen_map_close(json);
}

static void write_array_row(yajl_gen json, const struct table *table, const struct cell *cells)
{
	yajl_gen_array_open(json);
	for (size_t i = 0; i < table->column_count; i++)
		write_value(json, table->columns[i].unit, cells[i]);
	yajl_gen_array_close(json);
}

static void write_table(yajl_gen json, const struct table *table)
{
	bool is_bare = table->column_count == 1 && !*table->columns[0].key;
	yajl_gen_array_open(json);
	for (size_t row = 0; table->column_count && row < table->row_count; row++) {
		const struct cell *cells = &table->cells.items[row * table->column_count];
		if (table->has_array_rows)
			write_array_row(json, table, cells);
		else if (is_bare)
			write_value(json, table->columns[0].unit, cells[0]);
		else
			write_row(json, table, cells);
	}
	yajl_gen_array_close(json);
}

// Writes the figures whose keys start with the first `prefix_bytes` of `prefix`, and makes each one absent.
static void write_members(yajl_gen json, struct figure *figures, size_t count, const char *prefix, size_t prefix_bytes)
{
	for (struct figure *figure = figures; figure < figures + count; figure++) {
		if (figure->value.type == CELL_ABSENT || strncmp(figure->key, prefix, prefix_bytes) != 0)
			continue;
		const char *rest = figure->key + prefix_bytes;
		size_t name_bytes = strcspn(rest, ".");
		yajl_gen_string(json, (const unsigned char *)rest, name_bytes);
		if (rest[name_bytes]) {
			yajl_gen_map_open(json);
			write_members(json, figures, count, figure->key, prefix_bytes + name_bytes + 1);
			yajl_gen_map_close(json);
		} else {
			write_value(json, figure->unit, figure->value);
			figure->value = cell_absent();
		}
	}
}

void answer_write_json(FILE *out, const struct answer *answer)
{
	yajl_gen json = yajl_gen_alloc(NULL);
	yajl_gen_config(json, yajl_gen_beautify, 1);
	yajl_gen_config(json, yajl_gen_indent_string, "  ");
	yajl_gen_config(json, yajl_gen_print_callback, print, out);
	yajl_gen_map_open(json);
	write_string(json, "schema");
	yajl_gen_integer(json, JSON_SCHEMA);
	write_string(json, "warnings");
	yajl_gen_array_open(json);
	vec_each(warning, &answer->warnings)
		write_string(json, *warning);
	yajl_gen_array_close(json);

	VEC(struct figure) members = { 0 };
	vec_each(figure, &answer->figures)
		vec_push(&members, *figure);
	vec_each(table, &answer->tables)
		vec_push(&members, (struct figure){ (*table)->name, UNIT_TABLE, cell_table(*table) });
	if (members.count)
		write_members(json, members.items, members.count, "", 0);
	vec_deinit(&members);
	yajl_gen_map_close(json);
	yajl_gen_free(json);
}
