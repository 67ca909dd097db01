#include "cli/imported.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/figures.h"
#include "cli/next.h"
#include "cli/output.h"
#include "cli/rows.h"
#include "cli/terminal.h"
#include "model/code.h"

#include <math.h>
#include <string.h>

enum {
	USUAL_FUNCTIONS = 10,
	USUAL_OTHERS = 5,
	NAME_WIDTH = 60
};

static bool has(const struct answer *answer, const char *key)
{
	return answer_get(answer, key).type != CELL_ABSENT;
}

static void print_count(FILE *out, const struct answer *answer, const char *key, const char *noun)
{
	if (has(answer, key))
		fprintf(out, ", %s %s%s", figure_text(answer, key).text, noun,
			answer_get(answer, key).integer == 1 ? "" : "s");
}

void imported_print_heading(FILE *out, const struct answer *answer, const char *path)
{
	path = !path ? DEFAULT_TRACE : strcmp(path, "-") == 0 ? "standard input" : path;
	char *name = text_fitted(*path_leaf(path) ? path_leaf(path) : path, NAME_WIDTH);
	char *format = text_for_terminal(answer_get(answer, "source.format").text);
	fprintf(out, "%s%s%s   %s", style(out, STYLE_BOLD), name, style(out, STYLE_PLAIN), format);
	if (has(answer, "wall_ns"))
		fprintf(out, ", %s", figure_text(answer, "wall_ns").text);
	print_count(out, answer, "source.threads", "thread");
	print_count(out, answer, "source.slices", "slice");
	print_count(out, answer, "source.flows", "flow");
	print_count(out, answer, "source.experiments", "experiment");
	if (has(answer, "source.weight")) {
		struct cell weight = answer_get(answer, "source.weight");
		char *unit = text_for_terminal(answer_get(answer, "source.unit").text);
		if (strcmp(unit, "nanoseconds") == 0)
			fprintf(out, ", %s in samples", number_text(UNIT_NS, weight).text);
		else
			fprintf(out, ", %s %s",
				number_text(weight.type == CELL_REAL ? UNIT_NUMBER : UNIT_COUNT, weight).text, unit);
		free(unit);
	}
	fputs("\n\n", out);
	free(name);
	free(format);
}

static bool is_summary(struct row row)
{
	return row_number(row, "is_summary") > 0;
}

// The name comes last, since it may be long.
static void print_functions(FILE *out, const struct table *functions)
{
	struct row first = { functions, 0 };
	bool has_weights = !isnan(row_number(first, "self"));
	// A weight that is a time is shown as one.
	bool shows_time = !has_weights || row_number(first, "self") == row_number(first, "self_ns");
	const char *self = shows_time ? "self_ns" : "self", *total = shows_time ? "total_ns" : "total";
	const struct column columns[] = {
		{ "self", "Self", UNIT_COUNT },
		{ "share", "", UNIT_FRACTION },
		{ "total", "Total", UNIT_COUNT },
		{ "count", "Slices", UNIT_COUNT },
		{ "name", has_weights ? "Function" : "Name", UNIT_TEXT },
		{ "module", "Module", UNIT_TEXT },
	};
	double whole = 0;
	for (struct row row = first; row.index < functions->row_count; row.index++)
		whole += is_summary(row) ? 0 : row_number(row, self);
	struct table *table = table_create("functions", columns, COUNT_OF(columns));
	for (struct row row = first; row.index < functions->row_count; row.index++) {
		if (is_summary(row))
			continue;
		char *name = text_fitted(row_text(row, "name"), NAME_WIDTH);
		TABLE_ROW(table, cell_text(row_figure(row, self).text), cell_real(row_number(row, self) / whole),
			  cell_text(row_figure(row, total).text), table_get(functions, row.index, "count"),
			  cell_text(name), table_get(functions, row.index, "module"));
		free(name);
	}
	output_table(out, table, USUAL_FUNCTIONS);
	fputc('\n', out);
	table_destroy(table);
}

static void print_curves(FILE *out, const struct table *curves, struct string_set *texts)
{
	static const struct column columns[] = { { "gain", "Gain if 50% faster", UNIT_FRACTION },
						 { "speed_ups", "Speed-ups", UNIT_COUNT },
						 { "experiments", "Experiments", UNIT_COUNT },
						 { "target", "Target", UNIT_TEXT } };
	for (struct row row = { curves, 0 }; row.index < curves->row_count;) {
		const char *point = row_text(row, "point"), *measure = row_text(row, "measure");
		terminal_write_wrapped(out, string_set_format(texts, "On the %s of '%s':", measure, point), 0);
		struct table *table = table_create("curves", columns, COUNT_OF(columns));
		for (; row.index < curves->row_count && row_text(row, "point") == point &&
		       row_text(row, "measure") == measure;
		     row.index++) {
			char *target = text_fitted(row_text(row, "target"), NAME_WIDTH);
			TABLE_ROW(table, cell_real(row_number(row, "half_gain")),
				  table_get(curves, row.index, "speed_ups"),
				  table_get(curves, row.index, "experiments"), cell_text(target));
			free(target);
		}
		output_table(out, table, USUAL_FUNCTIONS);
		fputc('\n', out);
		table_destroy(table);
	}
	if (curves->row_count)
		fputs("Each gain is read from a straight line through all of the target's speed-ups.\n\n", out);
}

void imported_print_rest(FILE *out, const struct answer *answer, const char *path, const char *first_fix)
{
	struct string_set texts = { 0 };
	const struct table *curves = answer_table(answer, "causal_curves");
	const struct table *functions = answer_table(answer, "functions");
	if (curves)
		print_curves(out, curves, &texts);
	if (functions->row_count && !(curves && curves->row_count))
		print_functions(out, functions);
	if (answer_table(answer, "async")) {
		output_table(out, answer_table(answer, "async"), USUAL_OTHERS);
		fputc('\n', out);
	}
	if (has(answer, "cannot_tell")) {
		terminal_write_wrapped(out, answer_get(answer, "cannot_tell").text, 0);
		fputc('\n', out);
	}
	const char *file = next_file(&texts, path);
	fputs("Next:", out);
	if (first_fix)
		fprintf(out, " taut whatif%s --faster%s    ", file,
			next_word(&texts, string_set_format(&texts, "%s=80%%", first_fix)));
	if (answer_table(answer, "opportunities"))
		fprintf(out, " taut path%s    ", file);
	else if (curves || functions->row_count)
		fprintf(out, " taut report%s %s    ", file, curves ? "--table causal" : "--by tree");
	fprintf(out, " taut view%s\n", file);
	string_set_deinit(&texts);
}
