#include "analysis/values.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/rows.h"
#include "cli/terminal.h"
#include "model/names.h"

enum {
	USUAL_VARIABLES = 60,
	LISTED_COLUMNS = 6, // Those after the function.
};

static const char *pattern;

static const struct option_group options = OPTION_GROUP(
	"Options", { "function", 'f', "FUNCTION", "only this function, or those of a pattern", option_text, &pattern });

// Returns the row after the function's last.
static size_t print_function(FILE *out, struct row row)
{
	const char *function = row_text(row, "function");
	const char *file = row_text(row, "file");
	char *heading = must_format(file && *file ? "%s (%s)" : "%s", *function ? function : "Unnamed code",
				    file ? path_leaf(file) : "");
	char *safe = text_for_terminal(heading);
	fprintf(out, "%s%s%s%s\n", row.index ? "\n" : "", style(out, STYLE_BOLD), safe, style(out, STYLE_PLAIN));
	free(safe);
	free(heading);

	struct table *part = table_create("variables", row.table->columns + 1, LISTED_COLUMNS);
	for (; row.index < row.table->row_count && row_text(row, "function") == function; row.index++) {
		struct cell cells[LISTED_COLUMNS];
		for (size_t i = 0; i < LISTED_COLUMNS; i++) {
			cells[i] = table_get(row.table, row.index, part->columns[i].key);
			cells[i] = cells[i].type == CELL_INTEGER && !cells[i].integer ? cell_absent() : cells[i];
		}
		table_add_row(part, cells);
	}
	output_table(out, part, USUAL_VARIABLES);
	table_destroy(part);
	return row.index;
}

static void print_text(FILE *out, const struct answer *answer, void *path)
{
	(void)path;
	const struct table *variables = answer_table(answer, "variables");
	for (struct row row = { variables, 0 }; row.index < variables->row_count;)
		row.index = print_function(out, row);
	if (!variables->row_count)
		fputs("This trace holds no values. Record some with: taut record --values FUNCTION -- COMMAND\n", out);
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	const struct model *model = answers_model(trace);
	values_answer(model, pattern, answer);
	if (!pattern || !model->variables.count || answer_table(answer, "variables")->row_count)
		return NULL;
	struct shortlist shortlist = { .wanted = pattern };
	vec_each(variable, &model->variables)
		shortlist_offer(&shortlist, variable->function_name);
	char *list = shortlist_text(&shortlist);
	struct error *error =
		error_with_remedy(error_create("this trace has no values of '%s'", pattern), "the nearest: %s", list);
	free(list);
	shortlist_deinit(&shortlist);
	return error_as_usage(error);
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	return input_print(operands[0], ask, print_text);
}

const struct command values_command = {
	.name = "values",
	.usage = "[options] [FILE]",
	.summary = "List the variables that were recorded with --values or TAUT_VALUE",
	.description = "  taut record --values plan -- ./program\n"
		       "  taut values",
	.groups = { &options, ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};
