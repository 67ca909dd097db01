#include "sql/metrics.h"

#include "analysis/counts/counts.h"
#include "base/duration.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/record.h"
#include "cli/rows.h"
#include "cli/terminal.h"

#include <string.h>

enum {
	USUAL_ROWS = 6,
	INDENT = 2,
};

static text_vec folders;
static const char *only;
static struct metrics metrics;

static const struct option_group options = OPTION_GROUP(
	"Options",
	{ "folder", 0, "DIR", "also run each file NAME.sql in this folder; may be repeated", option_texts, &folders },
	{ "only", 0, "PATTERN", "only the metrics whose names fit, such as 'memory*'", option_text, &only });

static bool has_values(const struct table *rows)
{
	vec_each(cell, &rows->cells)
		if (cell->type != CELL_ABSENT)
			return true;
	return false;
}

// SQL's numbers have no units, and would be shown with all their digits.
static void print_rows(FILE *out, const struct table *rows)
{
	struct table *shown = table_create(rows->name, rows->columns, rows->column_count);
	for (size_t row = 0; row < rows->row_count; row++)
		table_add_row(shown, &rows->cells.items[row * rows->column_count]);
	for (size_t i = 0; i < rows->column_count; i++) {
		unsigned types = 0;
		for (size_t at = i; at < rows->cells.count; at += rows->column_count)
			types |= rows->cells.items[at].type == CELL_ABSENT ? 0 : 1U << rows->cells.items[at].type;
		if (types == 1U << CELL_REAL)
			shown->columns[i].unit = UNIT_NUMBER;
		else if (types == 1U << CELL_INTEGER || !types)
			shown->columns[i].unit = UNIT_COUNT;
	}
	table_write_text(out, shown,
			 (struct text_layout){ .max_rows = output_rows(USUAL_ROWS),
					       .max_width = terminal_width(out),
					       .indent = INDENT });
	table_destroy(shown);
}

static void print_text(FILE *out, const struct answer *answer, void *path)
{
	(void)path;
	struct string_set texts = { 0 };
	const struct table *all = answer_table(answer, "metrics");
	for (struct row metric = { all, 0 }; metric.index < all->row_count; metric.index++) {
		const char *summary = row_text(metric, "summary");
		fprintf(out, "%s%s", metric.index ? "\n" : "", style(out, STYLE_BOLD));
		terminal_write_wrapped(out,
				       string_set_format(&texts, "%s%s%s", row_text(metric, "name"),
							 summary ? ": " : "", summary ?: ""),
				       0);
		fputs(style(out, STYLE_PLAIN), out);
		if (has_values(row_table(metric, "rows")))
			print_rows(out, row_table(metric, "rows"));
		else
			fprintf(out, "%*snone in this trace\n", INDENT, "");
	}
	string_set_deinit(&texts);
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	struct error *error = counts_check(answers_model(trace)) ?: metrics_answer(&metrics, only, trace, answer);
	int64_t from_ns, to_ns;
	error_destroy(range_chosen(&from_ns, &to_ns));
	if (from_ns || to_ns != MAX_TIME_NS)
		answer_warn(
			answer,
			"counts are totals of the whole run, so --from and --to change only times, waits and locks");
	return error;
}

static struct error *find_metrics(void)
{
	char *runtime;
	struct error *error = record_find_runtime(&runtime);
	if (error)
		return error;
	*strrchr(runtime, '/') = '\0';
	error = metrics_add_folder(&metrics, string_set_format(&metrics.texts, "%s/metrics", runtime));
	free(runtime);
	if (error)
		return error_with_remedy(error, "keep all of lib/taut beside the folder of the taut executable");
	vec_each(folder, &folders)
		error = error ?: metrics_add_folder(&metrics, *folder);
	return error;
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	struct error *error = find_metrics() ?: input_print(operands[0], ask, print_text);
	metrics_deinit(&metrics);
	return error;
}

const struct command metrics_command = {
	.name = "metrics",
	.usage = "[options] [FILE]",
	.summary = "Measure a run's size, structure, polymorphism, memory and concurrency",
	.description = "Needs a trace with counts. Each metric is a file of SQL in lib/taut/metrics.",
	.groups = { &options, ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};
