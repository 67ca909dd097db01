#include "cli/latency.h"

#include "analysis/latency/latency.h"
#include "analysis/opportunities.h"
#include "base/memory.h"
#include "cli/command.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/terminal.h"

#include <math.h>
#include <string.h>

enum {
	USUAL_SERIES = 8,
	USUAL_PARTS = 6,
	USUAL_PREDICTIONS = 18
};

static const struct table *table_named(const struct answer *answer, const char *prefix, const char *name)
{
	char *key = must_format("%s%s", prefix, name);
	const struct table *table = answer_table(answer, key);
	free(key);
	return table;
}

static double number_at(const struct table *table, size_t row, const char *key)
{
	return cell_number(table_get(table, row, key));
}

// Writes it with a blank line after it, if it has rows, and destroys it.
static void print_own(FILE *out, struct table *table, size_t usual_rows)
{
	if (table->row_count) {
		output_table(out, table, usual_rows);
		fputc('\n', out);
	}
	table_destroy(table);
}

static void print_fixes(FILE *out, const struct table *fixes)
{
	static const struct column columns[] = {
		{ "target", "Fix first", UNIT_TEXT },
		{ "where", "", UNIT_TEXT },
		{ "gain", "if 50% faster, mean falls", UNIT_TEXT },
		{ "median", "median", UNIT_COUNT },
		{ "p99", "99%", UNIT_COUNT },
		{ "capacity", "capacity", UNIT_COUNT },
	};
	struct table *table = table_create("fixes", columns, COUNT_OF(columns));
	for (size_t row = 0; row < fixes->row_count && number_at(fixes, row, "gain") >= WORTHWHILE_GAIN; row++) {
		char *target = must_format("%-2zu %s", row + 1, table_get(fixes, row, "target").text);
		double more = number_at(fixes, row, "capacity_gain");
		char *capacity = isnan(more) ? NULL : must_format("%+ld%%", lround(100 * more));
		TABLE_ROW(table, cell_text(target), table_get(fixes, row, "where"),
			  cell_text(gain_text(number_at(fixes, row, "gain"), number_at(fixes, row, "low"),
					      number_at(fixes, row, "high"))
					    .text),
			  cell_text(percent_text(number_at(fixes, row, "median_gain")).text),
			  cell_text(percent_text(number_at(fixes, row, "p99_gain")).text), cell_text(capacity));
		free(target);
		free(capacity);
	}
	if (!table->row_count)
		fputs("No one function would take 1% off the latency if it were 50% faster.\n\n", out);
	print_own(out, table, 0);
}

// Those of the main series, which come first.
static void print_parts(FILE *out, const struct table *parts)
{
	static const struct column columns[] = { { "part", "Where the time went", UNIT_TEXT },
						 { "median", "median request", UNIT_NS },
						 { "slowest", "slowest 1%", UNIT_NS } };
	struct table *table = table_create("parts", columns, COUNT_OF(columns));
	for (size_t row = 0; row < parts->row_count &&
			     strcmp(table_get(parts, row, "series").text, table_get(parts, 0, "series").text) == 0;
	     row++)
		TABLE_ROW(table, table_get(parts, row, "part"), table_get(parts, row, "median_ns"),
			  table_get(parts, row, "slowest_ns"));
	print_own(out, table, USUAL_PARTS);
}

static void print_origin(FILE *out, const struct answer *answer, const char *prefix)
{
	char *key = must_format("%smeasured_from", prefix);
	struct cell origin = answer_get(answer, key);
	free(key);
	if (origin.type == CELL_TEXT)
		terminal_write_wrapped(out, origin.text, 0);
}

static void print_doubt(FILE *out, const struct table *series)
{
	if (number_at(series, 0, "median_high_ns") < 1.05 * number_at(series, 0, "median_low_ns") &&
	    number_at(series, 0, "p99_high_ns") < 1.05 * number_at(series, 0, "p99_low_ns"))
		return;
	fprintf(out, "So the median lies from %s to %s, and the 99th percentile from %s to %s.\n",
		number_text(UNIT_NS, table_get(series, 0, "median_low_ns")).text,
		number_text(UNIT_NS, table_get(series, 0, "median_high_ns")).text,
		number_text(UNIT_NS, table_get(series, 0, "p99_low_ns")).text,
		number_text(UNIT_NS, table_get(series, 0, "p99_high_ns")).text);
}

void latency_print(FILE *out, const struct answer *answer, const char *prefix)
{
	const struct table *series = table_named(answer, prefix, "series");
	const struct table *points = table_named(answer, prefix, "points");
	if (series->row_count) {
		print_fixes(out, table_named(answer, prefix, "fixes"));
		print_parts(out, table_named(answer, prefix, "parts"));
		output_table(out, series, USUAL_SERIES);
		fputc('\n', out);
	}
	if (points->row_count) {
		output_table(out, points, USUAL_SERIES);
		fputs(series->row_count ? "\n" : "", out);
	}
	print_origin(out, answer, prefix);
	if (series->row_count)
		print_doubt(out, series);
}

static const char *measure_heading(const char *measure)
{
	static const char *const headings[][2] = {
		{ "median_ns", "median latency" }, { "p90_ns", "90th percentile" },
		{ "p99_ns", "99th percentile" },   { "mean_ns", "mean" },
		{ "rate", "done a second" },       { "capacity", "capacity a second" },
	};
	for (size_t i = 0; i < COUNT_OF(headings); i++)
		if (strcmp(headings[i][0], measure) == 0)
			return headings[i][1];
	return measure;
}

void latency_print_predictions(FILE *out, const struct answer *answer)
{
	static const struct column columns[] = {
		{ "name", "Of", UNIT_TEXT },        { "measure", "", UNIT_TEXT },
		{ "baseline", "now", UNIT_COUNT },  { "predicted", "then", UNIT_COUNT },
		{ "change", "change", UNIT_COUNT }, { "range", "range", UNIT_TEXT },
	};
	const struct table *rows = answer_table(answer, "latency.predictions");
	if (!rows)
		return;
	struct table *table = table_create("predictions", columns, COUNT_OF(columns));
	for (size_t row = 0; row < rows->row_count; row++) {
		const char *name = table_get(rows, row, "name").text;
		const char *measure = table_get(rows, row, "measure").text;
		enum unit unit = strstr(measure, "_ns") ? UNIT_NS : UNIT_NUMBER;
		struct number_text high = number_text(unit, table_get(rows, row, "high"));
		char *range = must_format("%s %s%s", number_text(unit, table_get(rows, row, "low")).text,
					  *high.text ? "to " : "or more", high.text);
		double ratio = number_at(rows, row, "predicted") / number_at(rows, row, "baseline");
		char *change = isfinite(ratio) ? must_format("%+ld%%", lround(100 * (ratio - 1))) : NULL;
		TABLE_ROW(table, cell_text(row && strcmp(name, table_get(rows, row - 1, "name").text) == 0 ? "" : name),
			  cell_text(measure_heading(measure)),
			  cell_text(number_text(unit, table_get(rows, row, "baseline")).text),
			  cell_text(number_text(unit, table_get(rows, row, "predicted")).text), cell_text(change),
			  cell_text(range));
		free(range);
		free(change);
	}
	print_own(out, table, USUAL_PREDICTIONS);
	print_origin(out, answer, "latency.");
}

static void print_text(FILE *out, const struct answer *answer, void *context)
{
	(void)context;
	struct cell verdict = answer_get(answer, "verdict");
	if (verdict.type == CELL_TEXT) {
		fputs(style(out, STYLE_BOLD), out);
		terminal_write_wrapped(out, verdict.text, 0);
		fprintf(out, "%s\n", style(out, STYLE_PLAIN));
	} else if (!answer_table(answer, "points")->row_count) {
		terminal_write_wrapped(out,
				       "This run answered no requests on a socket, or too few to tell. To time other "
				       "work, mark it with TAUT_BEGIN and TAUT_END, TAUT_SPAN_BEGIN and TAUT_SPAN_END, "
				       "or TAUT_PROGRESS, from taut.h.",
				       0);
	}
	latency_print(out, answer, "");
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	latency_answer(answers_replay(trace), answer);
	return NULL;
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	return input_print(operands[0], ask, print_text);
}

const struct command latency_command = {
	.name = "latency",
	.usage = "[options] [FILE]",
	.summary = "Show how long requests and regions take, and why the slow ones are slow",
	.description =
		"Requests are found from the reads and writes on sockets; regions, spans and progress points come\n"
		"from taut.h. Tables: --table series, parts, fixes or points.",
	.groups = { ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};
