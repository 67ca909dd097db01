#include "analysis/sharing/sharing.h"

#include "cli/command.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/next.h"
#include "cli/rows.h"
#include "cli/terminal.h"

enum {
	USUAL_OBJECTS = 10,
	EXPLAINED_OBJECTS = 3,
	NAMED_FIELDS = 4,
	WIDEST_MATRIX = 9,
	USUAL_THREADS = 16,
	USUAL_HOMES = 5,
};

static void print_object(FILE *out, struct string_set *texts, struct row object)
{
	struct row place = { row_table(object, "places"), 0 };
	const char *text =
		row_text(object, "advice") ?: string_set_format(texts, "%s is truly shared.", row_text(object, "name"));
	const char *writer = row_code(texts, place, "writer", "writer_place"),
		   *taker = row_code(texts, place, "function", "place");
	if (writer && taker)
		text = string_set_format(texts, "%s Mostly written in %s, then taken in %s.", text, writer, taker);
	const struct table *fields = row_table(object, "fields");
	for (struct row field = { fields, 0 }; field.index < MIN(fields->row_count, NAMED_FIELDS); field.index++)
		text = string_set_format(texts, "%s%s %s %s (%s)%s", text,
					 field.index ? "," : " Fields:", row_text(field, "name"),
					 row_figure(field, "transfers").text, row_text(field, "kind"),
					 field.index + 1 == MIN(fields->row_count, NAMED_FIELDS) ? "." : "");
	fputc('\n', out);
	terminal_write_wrapped(out, text, 0);
}

static void print_section(FILE *out, const char *title, const struct table *table, size_t usual_rows)
{
	if (!table->row_count)
		return;
	fprintf(out, "\n%s%s%s\n", style(out, STYLE_BOLD), title, style(out, STYLE_PLAIN));
	output_table(out, table, usual_rows);
}

static void print_matrix(FILE *out, struct string_set *texts, const struct answer *answer)
{
	const struct table *matrix = answer_table(answer, "matrix"), *threads = answer_table(answer, "threads");
	size_t side = matrix->row_count;
	if (side > WIDEST_MATRIX) {
		print_section(out, "Transfers between threads (--table matrix has them all)",
			      answer_table(answer, "pairs"), USUAL_OBJECTS);
		return;
	}
	struct column columns[WIDEST_MATRIX + 1] = { { "thread", "", UNIT_TEXT } };
	struct cell cells[WIDEST_MATRIX + 1];
	for (size_t i = 0; i < side; i++)
		columns[i + 1] = matrix->columns[i];
	struct table *shown = table_create("matrix", columns, side + 1);
	for (struct row thread = { threads, 0 }; thread.index < side; thread.index++) {
		cells[0] = cell_text(string_set_format(texts, "%zu %s", thread.index + 1, row_text(thread, "name")));
		for (size_t to = 0; to < side; to++)
			cells[to + 1] =
				to == thread.index ? cell_absent() : matrix->cells.items[thread.index * side + to];
		table_add_row(shown, cells);
	}
	print_section(out, "Cache lines written by the row's thread, then taken by the column's", shown, 0);
	table_destroy(shown);
}

static void print_text(FILE *out, const struct answer *answer, void *path)
{
	struct string_set texts = { 0 };
	const struct table *objects = answer_table(answer, "objects"), *phases = answer_table(answer, "phases");
	fputs(style(out, STYLE_BOLD), out);
	terminal_write_wrapped(out, answer_get(answer, "verdict").text, 0);
	fputs(style(out, STYLE_PLAIN), out);
	if (objects->row_count) {
		fputc('\n', out);
		output_table(out, objects, USUAL_OBJECTS);
	}
	for (struct row object = { objects, 0 }; object.index < MIN(objects->row_count, USUAL_OBJECTS); object.index++)
		if (row_number(object, "share") >= 0.01 &&
		    (object.index < EXPLAINED_OBJECTS || row_text(object, "advice")))
			print_object(out, &texts, object);
	if (phases->row_count)
		print_matrix(out, &texts, answer);
	if (phases->row_count > 1)
		print_section(out, "Phases", phases, 0);
	print_section(out, "Data", answer_table(answer, "homes"), USUAL_HOMES);
	print_section(out, "Threads", answer_table(answer, "threads"), USUAL_THREADS);
	if (answer_get(answer, "placement.advice").text) {
		fputc('\n', out);
		terminal_write_wrapped(out, answer_get(answer, "placement.advice").text, 0);
	}
	fprintf(out, "\nThis holds for the input that was run. Next: taut view%s\n", next_file(&texts, path));
	string_set_deinit(&texts);
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	if (!answers_model(trace)->sharing.is_traced)
		return error_with_remedy(error_create("this trace has no accesses to memory"),
					 "build with `taut cc --memory -- clang ...`, then `taut record -- PROGRAM`");
	sharing_answer(answers_model(trace), answer);
	return NULL;
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	return input_print(operands[0], ask, print_text);
}

const struct command sharing_command = {
	.name = "sharing",
	.usage = "[options] [FILE]",
	.summary = "Show which threads share which data, truly or falsely",
	.description =
		"For a program built with `taut cc --memory`. A transfer is a cache line that one thread wrote and\n"
		"another then needs; it is false if that thread uses none of the bytes that changed. False\n"
		"transfers are counted as if the threads ran in step; Observed has those of the traced run alone.",
	.groups = { ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};
