// An analysis's answer as tables: NAME_summary for its figures, NAME_TABLE for each table, and NAME_TABLE_COLUMN for
// the lists inside a table's rows.
#include "base/memory.h"
#include "sql/source.h"

#include <string.h>

// A row of a list inside another table's row.
struct inner_row {
	size_t outer;
	const struct table *table;
	size_t index;
};

struct answer_source {
	struct source source;
	VEC(const char *) columns;
	const struct answer *answer;
	const struct table *table;
	VEC(struct inner_row) inner_rows;
};

static const struct answer_source *own(const struct row *row)
{
	return (const struct answer_source *)row->source;
}

static size_t count_summary(const struct row *row)
{
	(void)row;
	return 1;
}

static bool fill_summary(const struct row *row, struct cell *cells)
{
	vec_each(figure, &own(row)->answer->figures)
		*cells++ = figure->value;
	return true;
}

static void fill_cells(const struct table *table, size_t index, struct cell *cells)
{
	*cells++ = cell_integer((int64_t)index + 1);
	for (size_t i = 0; i < table->column_count; i++)
		if (table->columns[i].unit != UNIT_TABLE)
			*cells++ = table->cells.items[index * table->column_count + i];
}

static size_t count_rows(const struct row *row)
{
	return own(row)->table->row_count;
}

static bool fill_row(const struct row *row, struct cell *cells)
{
	fill_cells(own(row)->table, row->index, cells);
	return true;
}

static size_t count_inner_rows(const struct row *row)
{
	return own(row)->inner_rows.count;
}

static bool fill_inner_row(const struct row *row, struct cell *cells)
{
	const struct inner_row *inner = &own(row)->inner_rows.items[row->index];
	cells[0] = cell_integer((int64_t)inner->outer + 1);
	fill_cells(inner->table, inner->index, cells + 1);
	return true;
}

// JSON nests at a dot; SQL would need quotes around it.
static const char *plain_name(struct answer_sources *list, const char *prefix, const char *name)
{
	char *joined = must_format("%s%s%s", prefix, *prefix ? "_" : "", *name ? name : "value");
	for (char *dot = joined; (dot = strchr(dot, '.'));)
		*dot = '_';
	const char *kept = string_set_intern(&list->texts, joined);
	free(joined);
	return kept;
}

static struct answer_source *add_source(struct answer_sources *list, struct source source)
{
	struct answer_source *added = must_calloc(1, sizeof *added);
	added->source = source;
	vec_push(&list->sources, &added->source);
	return added;
}

static void end_columns(struct answer_source *source)
{
	vec_push(&source->columns, NULL);
	source->source.columns = source->columns.items;
}

static void name_columns(struct answer_sources *list, struct answer_source *source, const struct table *table)
{
	vec_push(&source->columns, "row_number");
	for (size_t i = 0; i < table->column_count; i++)
		if (table->columns[i].unit != UNIT_TABLE)
			vec_push(&source->columns, plain_name(list, "", table->columns[i].key));
	end_columns(source);
}

static void add_inner_lists(struct answer_sources *list, const struct answer_source *outer, const char *key)
{
	struct answer_source *source = NULL;
	for (size_t row = 0; row < outer->table->row_count; row++) {
		struct cell cell = table_get(outer->table, row, key);
		if (cell.type != CELL_TABLE || !cell.table)
			continue;
		if (!source) {
			source = add_source(list, (struct source){ plain_name(list, outer->source.name, key),
								   outer->source.summary, .ordered = 1,
								   .count = count_inner_rows, .fill = fill_inner_row });
			source->table = cell.table;
			vec_push(&source->columns, "parent_row");
			name_columns(list, source, cell.table);
		}
		for (size_t i = 0; cell.table->column_count == source->table->column_count && i < cell.table->row_count;
		     i++)
			vec_push(&source->inner_rows, (struct inner_row){ row, cell.table, i });
	}
}

// "locks", not "locks_locks"; and "latency_parts" for the table "latency.parts".
static const char *table_name(struct answer_sources *list, const struct analysis *analysis, const struct table *table)
{
	size_t length = strlen(analysis->name);
	bool repeats = strncmp(table->name, analysis->name, length) == 0 && strchr(".", table->name[length]);
	for (const struct source *source = model_sources; repeats && source->name; source++)
		repeats = strcmp(source->name, table->name) != 0;
	return plain_name(list, repeats ? "" : analysis->name, table->name);
}

void answer_sources_add(struct answer_sources *list, struct answers *answers, const struct analysis *analysis)
{
	const struct answer *answer = answers_get(answers, analysis);
	if (answer->figures.count) {
		struct answer_source *summary = add_source(
			list, (struct source){ plain_name(list, analysis->name, "summary"), analysis->summary,
					       .count = count_summary, .fill = fill_summary });
		summary->answer = answer;
		vec_each(figure, &answer->figures)
			vec_push(&summary->columns, plain_name(list, "", figure->key));
		end_columns(summary);
	}
	vec_each(table, &answer->tables) {
		struct answer_source *source =
			add_source(list, (struct source){ table_name(list, analysis, *table), analysis->summary,
							  .ordered = 1, .count = count_rows, .fill = fill_row });
		source->table = *table;
		name_columns(list, source, *table);
		for (size_t i = 0; i < (*table)->column_count; i++)
			if ((*table)->columns[i].unit == UNIT_TABLE)
				add_inner_lists(list, source, (*table)->columns[i].key);
	}
}

void answer_sources_deinit(struct answer_sources *list)
{
	vec_each(each, &list->sources) {
		struct answer_source *source = (struct answer_source *)*each;
		vec_deinit(&source->columns);
		vec_deinit(&source->inner_rows);
		free(source);
	}
	vec_deinit(&list->sources);
	string_set_deinit(&list->texts);
}
