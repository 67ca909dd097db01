#include "cli/rows.h"

#include "cli/figures.h"
#include "model/names.h"

#include <string.h>

enum {
	MAX_OWNERS = 3
};
#define LEAST_OWNER_SHARE 0.02

const char *row_text(struct row row, const char *key)
{
	struct cell cell = table_get(row.table, row.index, key);
	return cell.type == CELL_TEXT ? cell.text : NULL;
}

double row_number(struct row row, const char *key)
{
	return cell_number(table_get(row.table, row.index, key));
}

const struct table *row_table(struct row row, const char *key)
{
	struct cell cell = table_get(row.table, row.index, key);
	return cell.type == CELL_TABLE ? cell.table : NULL;
}

struct number_text row_figure(struct row row, const char *key)
{
	for (size_t i = 0; i < row.table->column_count; i++)
		if (!strcmp(row.table->columns[i].key, key))
			return number_text(row.table->columns[i].unit, table_get(row.table, row.index, key));
	return (struct number_text){ "" };
}

const char *row_code(struct string_set *texts, struct row row, const char *function_key, const char *place_key)
{
	if (!row_text(row, function_key))
		return NULL;
	char *name = function_short_name(row_text(row, function_key));
	const char *place = row_text(row, place_key);
	const char *text = place ? string_set_format(texts, "%s (%s)", name, place) : string_set_intern(texts, name);
	free(name);
	return text;
}

const char *owners_text(struct string_set *texts, const struct table *owners)
{
	const char *text = "";
	for (struct row row = { owners, 0 }; row.index < MIN(owners->row_count, MAX_OWNERS); row.index++)
		if (!row.index || row_number(row, "share") >= LEAST_OWNER_SHARE)
			text = string_set_format(texts, "%s%s%s %s", text, row.index ? ", " : "",
						 row_code(texts, row, "function", "place"),
						 row_figure(row, "share").text);
	return text;
}
