#include "table/answer.h"

#include "base/memory.h"

#include <string.h>

static void cell_deinit(struct cell *cell)
{
	if (cell->type == CELL_TABLE)
		table_destroy(cell->table);
}

void answer_deinit(struct answer *answer)
{
	vec_each(figure, &answer->figures)
		cell_deinit(&figure->value);
	vec_each(table, &answer->tables)
		table_destroy(*table);
	vec_deinit(&answer->figures);
	vec_deinit(&answer->tables);
	vec_deinit(&answer->warnings);
	string_set_deinit(&answer->texts);
	*answer = (struct answer){ 0 };
}

static struct figure *find_figure(const struct answer *answer, const char *key)
{
	vec_each(figure, &answer->figures)
		if (strcmp(figure->key, key) == 0)
			return figure;
	return NULL;
}

void answer_set(struct answer *answer, const char *key, enum unit unit, struct cell value)
{
	if (value.type == CELL_TEXT)
		value.text = string_set_intern(&answer->texts, value.text);
	struct figure figure = { string_set_intern(&answer->texts, key), unit, value };
	struct figure *earlier = find_figure(answer, key);
	if (earlier) {
		cell_deinit(&earlier->value);
		*earlier = figure;
	} else {
		vec_push(&answer->figures, figure);
	}
}

void answer_warn(struct answer *answer, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = must_vformat(format, arguments);
	va_end(arguments);
	const char *stored = string_set_intern(&answer->texts, text);
	free(text);
	vec_each(warning, &answer->warnings)
		if (*warning == stored)
			return;
	vec_push(&answer->warnings, stored);
}

struct table *answer_add_table(struct answer *answer, const char *name, const struct column *columns,
			       size_t column_count)
{
	vec_push(&answer->tables, table_create(name, columns, column_count));
	return *vec_last(&answer->tables);
}

struct cell answer_get(const struct answer *answer, const char *key)
{
	const struct figure *figure = find_figure(answer, key);
	return figure ? figure->value : cell_absent();
}

struct table *answer_table(const struct answer *answer, const char *name)
{
	vec_each(table, &answer->tables)
		if (strcmp((*table)->name, name) == 0)
			return *table;
	return NULL;
}
