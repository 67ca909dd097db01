#include "cli/output.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/progress_line.h"
#include "cli/terminal.h"

#include <string.h>

enum {
	USUAL_ROWS = 20
};

static bool as_json, as_csv;
static const char *table_name;
static int64_t rows;

static struct error *option_rows(const char *text, void *value)
{
	if (strcasecmp(text, "all") != 0)
		return option_count(text, value);
	*(int64_t *)value = INT64_MAX;
	return NULL;
}

const struct option_group output_options =
	OPTION_GROUP("Output", { "json", 0, NULL, "print everything as one JSON object", option_flag, &as_json },
		     { "csv", 0, NULL, "print the main table as CSV", option_flag, &as_csv },
		     { "table", 0, "NAME", "print only this table, as text or with --csv", option_text, &table_name },
		     { "rows", 'n', "N", "show N rows of each table in text, or 'all'", option_rows, &rows });

struct error *output_check(void)
{
	if (!as_json || !(as_csv || table_name))
		return NULL;
	return error_as_usage(error_with_remedy(
		error_create("--json and %s cannot be used together", as_csv ? "--csv" : "--table"), "choose one"));
}

bool output_is_json(void)
{
	return as_json;
}

size_t output_rows(size_t usual_rows)
{
	return rows ? (size_t)rows : usual_rows;
}

void output_table(FILE *out, const struct table *table, size_t usual_rows)
{
	table_write_text(out, table,
			 (struct text_layout){ .max_rows = output_rows(usual_rows),
					       .max_width = terminal_width(out),
					       .bold_headings = *style(out, STYLE_BOLD) != '\0' });
}

static void print_everything(FILE *out, const struct answer *answer, void *context)
{
	(void)context;
	vec_each(figure, &answer->figures) {
		struct number_text number = number_text(figure->unit, figure->value);
		char *shown = text_for_terminal(figure->value.type == CELL_TEXT ? figure->value.text : number.text);
		if (*shown)
			fprintf(out, "%s: %s\n", figure->key, shown);
		free(shown);
	}
	vec_each(table, &answer->tables) {
		if (answer->figures.count || table != answer->tables.items)
			fputc('\n', out);
		output_table(out, *table, USUAL_ROWS);
	}
}

static struct error *unknown_table(const struct answer *answer)
{
	struct error *error = error_as_usage(error_create("there is no table '%s'", table_name));
	error_with_remedy(error, answer->tables.count ? "choose from" : "leave out --table");
	vec_each(table, &answer->tables)
		error_with_remedy(error, "%s%s %s", error->remedy, table == answer->tables.items ? "" : ",",
				  (*table)->name);
	return error;
}

struct error *output_answer(FILE *out, const struct answer *answer, text_printer *print_text, void *context)
{
	const struct table *chosen = table_name ? answer_table(answer, table_name) : NULL;
	struct error *error = output_check();
	if (error || (table_name && !chosen))
		return error ? error : unknown_table(answer);
	progress_line_clear();
	if (as_json) {
		answer_write_json(out, answer);
		return NULL;
	}
	vec_each(warning, &answer->warnings)
		print_warning("%s", *warning);
	if (as_csv && answer->tables.count)
		table_write_csv(out, chosen ? chosen : answer->tables.items[0]);
	else if (as_csv)
		answer_write_figures_csv(out, answer);
	else if (chosen)
		output_table(out, chosen, 0);
	else
		(print_text ? print_text : print_everything)(out, answer, context);
	return NULL;
}
