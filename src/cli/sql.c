#include "base/memory.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "sql/query.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
	USUAL_ROWS = 100,
	// Without a bound, a query that never ends would take all of the machine's memory.
	MAX_RESULT_BYTES = 1 << 30,
	// More than any query may have, so that a longer one is refused and not cut.
	MAX_READ_BYTES = 2 << 20,
	NAME_WIDTH = 26
};

static int64_t limit;

static const struct option_group options =
	OPTION_GROUP("Options", { "limit", 0, "N", "stop the query after N rows", option_count, &limit });

static void print_rows(FILE *out, const struct answer *answer, void *context)
{
	(void)context;
	const struct table *rows = answer_table(answer, "rows");
	if (rows->row_count)
		output_table(out, rows, terminal_width(out) ? USUAL_ROWS : 0);
	else
		print_note("no rows");
}

static void print_schema(FILE *out, const struct answer *answer, void *context)
{
	(void)context;
	const struct table *tables = answer_table(answer, "tables");
	for (size_t row = 0; row < tables->row_count; row++) {
		int width = fprintf(out, "%-*s ", NAME_WIDTH, table_get(tables, row, "name").text);
		terminal_write_wrapped(out, table_get(tables, row, "columns").text, (size_t)MAX(width, 0));
	}
}

// The caller frees `*query`, even after an error.
static struct error *read_query(char **query)
{
	*query = must_calloc(MAX_READ_BYTES + 1, 1);
	size_t size_bytes = fread(*query, 1, MAX_READ_BYTES, stdin);
	if (ferror(stdin))
		return error_from_errno(errno, "cannot read the query from standard input");
	if (strlen(*query) < size_bytes)
		return error_with_remedy(error_create("the query holds zero bytes, as UTF-16 does"),
					 "save it as UTF-8");
	return NULL;
}

static struct error *print_answer(const struct model *model, const char *query)
{
	struct answers *answers = answers_create(model, NULL);
	struct answer answer = { 0 };
	struct error *error = NULL;
	if (query)
		error = query_answer(answers, query,
				     (struct query_limits){ .max_rows = (size_t)limit, .max_bytes = MAX_RESULT_BYTES },
				     &answer);
	else
		query_schema_answer(answers, true, &answer);
	if (!error && answer_get(&answer, "is_truncated").type != CELL_ABSENT) {
		if (answer_table(&answer, "rows")->row_count == (size_t)limit)
			answer_warn(&answer, "the query has more rows than --limit allows");
		else
			error = error_with_remedy(error_create("the result is larger than 1 GiB"),
						  "add WHERE or LIMIT, or select fewer columns");
	}
	if (!error && query)
		query_answer_as_arrays(&answer);
	if (!error)
		error = output_answer(stdout, &answer, query ? print_rows : print_schema, NULL);
	answer_deinit(&answer);
	answers_destroy(answers);
	return error;
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	const char *path = operands[0];
	const char *query = path ? operands[1] : NULL;
	if (path && !query && access(path, F_OK) != 0 && (strpbrk(path, " \t\n") || strcmp(path, "-") == 0)) {
		query = path;
		path = NULL;
	}
	char *piped = NULL;
	struct error *error = query && strcmp(query, "-") == 0 ? read_query(&piped) : NULL;
	struct model model;
	if (!error)
		error = input_load(path, &model);
	if (!error) {
		error = print_answer(&model, piped ? piped : query);
		model_deinit(&model);
	}
	free(piped);
	return error;
}

const struct command sql_command = {
	.name = "sql",
	.usage = "[options] [FILE] [QUERY]",
	.summary = "Ask anything else, in SQL",
	.description = "Without QUERY, lists the tables and their columns; - reads it from standard input.\n\n"
		       "  taut sql run.taut \"select name, duration(sum(duration_ns)) from waits group by 1\"",
	.groups = { &options, ANALYSIS_OPTIONS },
	.max_operands = 2,
	.run = run,
};
