#include "analysis/scale.h"

#include "base/memory.h"
#include "cli/command.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/terminal.h"

#include <math.h>

enum {
	PLOT_HEIGHT = 8,
	COLUMN_WIDTH = 5
};

static double value_at(const struct table *points, size_t row, const char *key)
{
	return cell_number(table_get(points, row, key));
}

static void print_plot(FILE *out, const struct table *points)
{
	double top = 1;
	for (size_t row = 0; row < points->row_count; row++)
		top = fmax(top, fmax(value_at(points, row, "speedup"), value_at(points, row, "speedup_with_workers")));
	for (int level = PLOT_HEIGHT; level > 0; level--) {
		double needed = top * (level - 0.5) / PLOT_HEIGHT;
		if (level % 2)
			fputs("       │", out);
		else
			fprintf(out, "%5.1f× ┤", top * level / PLOT_HEIGHT);
		int blanks = 0;
		for (size_t row = 0; row < points->row_count; row++) {
			const char *bar = value_at(points, row, "speedup") >= needed                ? "███"
					  : value_at(points, row, "speedup_with_workers") >= needed ? "░░░"
												    : NULL;
			blanks += bar ? COLUMN_WIDTH - 3 : COLUMN_WIDTH;
			if (bar) {
				fprintf(out, "%*s%s", blanks, "", bar);
				blanks = 0;
			}
		}
		fputc('\n', out);
	}
	fputs("  cores ", out);
	for (size_t row = 0; row < points->row_count; row++)
		fprintf(out, "%*.0f", COLUMN_WIDTH, value_at(points, row, "cores"));
	fputs(isnan(value_at(points, 0, "speedup_with_workers"))
		      ? "\n"
		      : "\n        █ with the recorded threads   ░ with a worker for each core\n",
	      out);
}

static void print_text(FILE *out, const struct answer *answer, void *context)
{
	(void)context;
	const struct table *points = answer_table(answer, "points");
	output_table(out, points, 0);
	fputc('\n', out);
	print_plot(out, points);
	struct cell cores = answer_get(answer, "recorded_cores");
	char *had =
		cores.type == CELL_ABSENT ? must_strdup("") : must_format("; the recording had %g", cell_number(cores));
	char *text = must_format("Speed-up is over one core%s. The model leaves out %s, so real gains "
				 "on many cores are often smaller.",
				 had, answer_get(answer, "leaves_out").text);
	free(had);
	fputc('\n', out);
	terminal_write_wrapped(out, text, 0);
	free(text);
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	scale_answer(answers_replay(trace), answer);
	return NULL;
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	return input_print(operands[0], ask, print_text);
}

const struct command scale_command = {
	.name = "scale",
	.usage = "[options] [FILE]",
	.summary = "Predict the speed-up from 1 to 256 cores, and what stops it",
	.groups = { ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};
