#include "analysis/fold/fold.h"

#include "base/memory.h"
#include "cli/command.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/next.h"
#include "cli/rows.h"
#include "cli/terminal.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

enum {
	BAR_COLUMNS = 25,
};

static const char *target;
static int64_t group = 1;

static const struct option_group options = OPTION_GROUP(
	"Options", { "group", 'g', "N", "fold the instances of another length: the Nth group", option_count, &group });

static const char *bar_of(struct string_set *texts, struct row phase)
{
	char bar[BAR_COLUMNS + 1] = { 0 };
	long first = MIN(lround(row_number(phase, "from") * BAR_COLUMNS), BAR_COLUMNS - 1);
	long end = MAX(lround(row_number(phase, "to") * BAR_COLUMNS), first + 1);
	for (long i = 0; i < BAR_COLUMNS; i++)
		bar[i] = i >= first && i < end ? '#' : '.';
	return string_set_intern(texts, bar);
}

// The answer's columns that have headings, between a bar and the counters.
static void print_phases(FILE *out, const struct table *phases, struct string_set *texts)
{
	VEC(struct column) columns = { 0 };
	vec_push(&columns, (struct column){ "bar", "When", UNIT_TEXT });
	for (size_t i = 0; i < phases->column_count; i++)
		if (phases->columns[i].heading)
			vec_push(&columns, phases->columns[i]);
	size_t first_counter = columns.count;
	const struct table *counters = row_table((struct row){ phases, 0 }, "counters");
	for (struct row counter = { counters, 0 }; counter.index < counters->row_count; counter.index++)
		vec_push(&columns, (struct column){ "rate", string_set_format(texts, "%s/s", row_text(counter, "name")),
						    UNIT_COUNT });
	struct table *table = table_create("phases", columns.items, columns.count);
	struct cell *cells = must_calloc(columns.count, sizeof *cells);
	for (struct row phase = { phases, 0 }; phase.index < phases->row_count; phase.index++) {
		cells[0] = cell_text(bar_of(texts, phase));
		for (size_t i = 1; i < first_counter; i++)
			cells[i] = table_get(phases, phase.index, columns.items[i].key);
		for (size_t i = first_counter; i < columns.count; i++)
			cells[i] = cell_time(row_number((struct row){ row_table(phase, "counters"), i - first_counter },
							"per_second"));
		table_add_row(table, cells);
	}
	output_table(out, table, 0);
	table_destroy(table);
	free(cells);
	vec_deinit(&columns);
}

static void print_text(FILE *out, const struct answer *answer, void *path)
{
	struct string_set texts = { 0 };
	terminal_write_wrapped(
		out,
		string_set_format(&texts, "Inside %s: %s, from %s of its %s instances and their %s samples.",
				  answer_get(answer, "subject").text, figure_text(answer, "length_ns").text,
				  figure_text(answer, "instances").text, figure_text(answer, "all_instances").text,
				  figure_text(answer, "samples").text),
		0);
	fputc('\n', out);
	print_phases(out, answer_table(answer, "phases"), &texts);
	const struct table *groups = answer_table(answer, "groups");
	if (groups->row_count > 1) {
		fprintf(out, "\nThe instances by length, apart from %s outliers; --group N folds another:\n",
			figure_text(answer, "outliers").text);
		output_table(out, groups, 0);
	}
	fprintf(out, "\nNext: taut view%s shows the phases against the source, under Fold\n", next_file(&texts, path));
	string_set_deinit(&texts);
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	return fold_answer(answers_model(trace), (struct fold_question){ target, (size_t)group - 1 }, answer);
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	bool has_file =
		operands[0] && (operands[1] || fnmatch("*.taut", operands[0], 0) == 0 || strcmp(operands[0], "-") == 0);
	target = operands[has_file];
	return input_print(has_file ? operands[0] : NULL, ask, print_text);
}

const struct command fold_command = {
	.name = "fold",
	.usage = "[options] [FILE] TARGET",
	.summary = "Show the phases inside one typical instance of a short, repeated region",
	.description =
		"TARGET is a region, a progress point or a lock. For a function, a line or a thread, the instances\n"
		"run between the repeats of an event around it, such as a read; without a target, around most "
		"samples.\n\n"
		"  taut record --counter page-faults -- ./program\n"
		"  taut fold region:step",
	.groups = { &options, ANALYSIS_OPTIONS },
	.max_operands = 2,
	.run = run,
};
