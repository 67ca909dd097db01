#include "cli/messages.h"

#include "analysis/messages/messages.h"
#include "cli/command.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/next.h"
#include "cli/output.h"
#include "cli/rows.h"
#include "cli/terminal.h"

#include <math.h>

enum {
	USUAL_ROWS = 6,
	USUAL_RANKS = 8,
	MAX_GRID_RANKS = 8,
};

static const char *percent_of(struct string_set *texts, const struct answer *answer, const char *prefix,
			      const char *key)
{
	double fraction = cell_number(answer_get(answer, string_set_format(texts, "%s%s", prefix, key)));
	return isnan(fraction) ? "unknown" : string_set_intern(texts, percent_text(fraction).text);
}

void messages_print_efficiency(FILE *out, const struct answer *answer, const char *prefix)
{
	struct string_set texts = { 0 };
	double count = cell_number(answer_get(answer, string_set_format(&texts, "%srank_count", prefix)));
	terminal_write_wrapped(
		out,
		string_set_format(&texts,
				  "%.0f rank%s for %s, and %s before and after. Parallel efficiency %s: load balance "
				  "%s, communication efficiency %s.",
				  count, count == 1 ? "" : "s",
				  figure_text(answer, string_set_format(&texts, "%slength_ns", prefix)).text,
				  figure_text(answer, string_set_format(&texts, "%sset_up_ns", prefix)).text,
				  percent_of(&texts, answer, prefix, "parallel_efficiency"),
				  percent_of(&texts, answer, prefix, "load_balance"),
				  percent_of(&texts, answer, prefix, "communication_efficiency")),
		0);
	string_set_deinit(&texts);
}

// NULL if the ranks are too many for a square.
static struct table *grid_of(struct string_set *texts, const struct table *matrix)
{
	struct cell cells[MAX_GRID_RANKS][MAX_GRID_RANKS + 1] = { 0 };
	struct column columns[MAX_GRID_RANKS + 1] = { { "from", "Bytes (messages)", UNIT_TEXT } };
	size_t size = 0;
	for (struct row row = { matrix, 0 }; row.index < matrix->row_count; row.index++) {
		size_t from = (size_t)row_number(row, "from");
		size_t to = (size_t)row_number(row, "to");
		size = MAX(size, MAX(from, to) + 1);
		if (size > MAX_GRID_RANKS || row_number(row, "job") > 1)
			return NULL;
		cells[from][to + 1] = cell_text(string_set_format(texts, "%s (%s)", row_figure(row, "bytes").text,
								  row_figure(row, "messages").text));
	}
	for (size_t rank = 0; rank < size; rank++) {
		const char *heading = string_set_format(texts, "to %zu", rank);
		columns[rank + 1] = (struct column){ heading, heading, UNIT_COUNT };
		cells[rank][0] = cell_text(string_set_format(texts, "from %zu", rank));
	}
	struct table *grid = table_create("grid", columns, size + 1);
	for (size_t rank = 0; rank < size; rank++)
		table_add_row(grid, cells[rank]);
	return grid;
}

static void print_table(FILE *out, const struct table *table, size_t usual_rows)
{
	if (!table->row_count)
		return;
	fputc('\n', out);
	output_table(out, table, usual_rows);
}

static void print_traffic(FILE *out, struct string_set *texts, const struct answer *answer)
{
	static const char *const remarks[][3] = {
		{ "latency_ns", " A small message takes ", " within a host." },
		{ "remote_latency_ns", " Between hosts it takes ", "." },
		{ "clock_skew_ns", " The ranks' clocks were up to ", " apart, and are aligned." },
	};
	const char *text = string_set_format(texts, "%s messages of %s bytes in all, and %s collectives.",
					     figure_text(answer, "messages").text, figure_text(answer, "bytes").text,
					     figure_text(answer, "collectives").text);
	for (size_t i = 0; i < 3; i++)
		if (cell_number(answer_get(answer, remarks[i][0])) > 0)
			text = string_set_format(texts, "%s%s%s%s", text, remarks[i][1],
						 figure_text(answer, remarks[i][0]).text, remarks[i][2]);
	struct table *grid = grid_of(texts, answer_table(answer, "matrix"));
	print_table(out, grid ?: answer_table(answer, "matrix"), USUAL_RANKS);
	if (grid)
		table_destroy(grid);
	fputc('\n', out);
	terminal_write_wrapped(out, text, 0);
}

static void print_text(FILE *out, const struct answer *answer, void *path)
{
	fputs(style(out, STYLE_BOLD), out);
	terminal_write_wrapped(out, answer_get(answer, "verdict").text, 0);
	fputs(style(out, STYLE_PLAIN), out);
	if (!answer_table(answer, "routines")->row_count)
		return;
	struct string_set texts = { 0 };
	struct row cause = { answer_table(answer, "causes"), 0 };
	fputc('\n', out);
	messages_print_efficiency(out, answer, "");
	print_table(out, answer_table(answer, "waits"), USUAL_ROWS);
	print_table(out, cause.table, USUAL_ROWS);
	print_table(out, answer_table(answer, "ranks"), USUAL_RANKS);
	print_traffic(out, &texts, answer);
	const char *file = next_file(&texts, path);
	fputs("\nNext:", out);
	if (cause.table->row_count && *row_text(cause, "function") != '[')
		fprintf(out, " taut whatif%s --faster%s    ", file,
			next_word(&texts, string_set_format(&texts, "%s=50%%", row_text(cause, "function"))));
	fprintf(out, " taut whatif%s --net-latency 50us\n", file);
	string_set_deinit(&texts);
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	messages_answer(answers_model(trace), answer);
	return NULL;
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	return input_print(operands[0], ask, print_text);
}

const struct command messages_command = {
	.name = "messages",
	.usage = "[options] [FILE]",
	.summary = "Show which MPI ranks wait for which, and because of what code",
	.description =
		"FILE may be a folder with a trace for each rank. A wait is charged to the code in which the late\n"
		"rank spent longer than the waiting one. Tables: causes, waits, ranks, matrix and routines.",
	.groups = { ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};
