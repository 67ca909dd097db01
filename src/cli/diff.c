#include "analysis/diff/diff.h"

#include "analysis/diff/weights.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/chain.h"
#include "cli/command.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/next.h"
#include "cli/sides.h"
#include "cli/terminal.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum {
	USUAL_SUSPECTS = 5,
	USUAL_HARMLESS = 3,
	USUAL_FUNCTIONS = 5,
	USUAL_VARIABLES = 8,
	COMMAND_WIDTH = 72
};

static double fail_over = INFINITY;

static const struct option_group options = OPTION_GROUP(
	"Options", AGAINST_OPTION,
	{ "fail-over", 0, "P%", "end with status 3 if the program is this much slower, beyond noise and the machine",
	  option_percent, &fail_over });

struct printing {
	const char *typical[SIDE_COUNT]; // Paths.
	struct string_set texts;
};

static const char *signed_text(struct printing *printing, struct cell time)
{
	return string_set_format(&printing->texts, "%s%s", time.integer > 0 ? "+" : "",
				 number_text(UNIT_NS, time).text);
}

static void print_side(FILE *out, const struct answer *answer, struct printing *printing, const char *side,
		       const char *path)
{
	struct string_set *texts = &printing->texts;
	int64_t runs = answer_get(answer, string_set_format(texts, "%s_runs", side)).integer;
	const char *command = answer_get(answer, string_set_format(texts, "%s_command", side)).text;
	char *shown = text_fitted(command && *command ? command : path, COMMAND_WIDTH);
	fprintf(out, "%-5s %8s%s  %s\n", side, figure_text(answer, string_set_format(texts, "%s_ns", side)).text,
		runs > 1 ? string_set_format(texts, ", the mean of %d runs", (int)runs) : "", shown);
	free(shown);
}

static void print_parts(FILE *out, const struct answer *answer, struct printing *printing)
{
	static const char *const parts[][2] = {
		{ "parts.work_ns", "more work" },
		{ "parts.waits_ns", "new or longer waits" },
		{ "parts.parallelism_ns", "lost parallelism" },
		{ "parts.machine_ns", "the machine, or what cannot be told from it" },
	};
	double change = answer_get(answer, "change").real;
	fprintf(out, "\n%9s  %s%s in all\n", signed_text(printing, answer_get(answer, "delta_ns")),
		change >= 0.005 ? "+" : "", percent_text(change).text);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (answer_get(answer, parts[i][0]).type != CELL_ABSENT)
			fprintf(out, "%9s    %s\n", signed_text(printing, answer_get(answer, parts[i][0])),
				parts[i][1]);
}

static void print_suspects(FILE *out, const struct table *suspects, size_t most, struct printing *printing)
{
	for (size_t row = 0; row < MIN(suspects->row_count, output_rows(most)); row++) {
		const char *place = table_get(suspects, row, "place").text;
		struct cell delta = table_get(suspects, row, "delta_ns");
		char *name = text_for_terminal(table_get(suspects, row, "function").text);
		char *where = text_for_terminal(place ? string_set_format(&printing->texts, " (%s)", place) : "");
		fprintf(out, "%-2zu %s%s%s%s  %s\n   ", row + 1, style(out, STYLE_BOLD), name, style(out, STYLE_PLAIN),
			where, delta.type == CELL_ABSENT ? "" : signed_text(printing, delta));
		terminal_write_wrapped(out, table_get(suspects, row, "reason").text, 3);
		free(name);
		free(where);
	}
	if (suspects->row_count > output_rows(most))
		fprintf(out, "and %zu more\n", suspects->row_count - output_rows(most));
}

static void print_chain(FILE *out, const struct table *chains, struct printing *printing)
{
	const char *function = table_get(chains, 0, "function").text;
	struct cell good = table_get(chains, 0, "good_ns");
	fputc('\n', out);
	terminal_write_wrapped(
		out,
		string_set_format(
			&printing->texts,
			"Threads like %s wait%s%s for %s in all, was %s. One such wait, from cause to symptom:",
			table_get(chains, 0, "thread").text, function ? " in " : "", function ? function : " there",
			number_text(UNIT_NS, table_get(chains, 0, "bad_ns")).text,
			good.integer ? number_text(UNIT_NS, good).text : "none"),
		0);
	chain_print(out, table_get(chains, 0, "links").table, table_get(chains, 0, "alternatives").table,
		    table_get(chains, 0, "departure").text, "Good");
}

static void print_next(FILE *out, const struct table *chains, struct printing *printing)
{
	struct string_set *texts = &printing->texts;
	fprintf(out, "\nNext: taut view%s --against%s", next_word(texts, printing->typical[SIDE_GOOD]),
		next_word(texts, printing->typical[SIDE_BAD]));
	if (chains->row_count)
		fprintf(out, "\n      taut path%s --at %.3fms --thread %d",
			next_file(texts, printing->typical[SIDE_BAD]),
			(double)(table_get(chains, 0, "from_ns").integer + table_get(chains, 0, "to_ns").integer) / 2e6,
			(int)table_get(chains, 0, "tid").integer);
	fputc('\n', out);
}

static void print_text(FILE *out, const struct answer *answer, void *context)
{
	struct printing *printing = context;
	const struct table *suspects = answer_table(answer, "suspects");
	const struct table *chains = answer_table(answer, "chains");
	const struct table *harmless = answer_table(answer, "harmless");
	const struct table *variables = answer_table(answer, "variables");
	print_side(out, answer, printing, "good", printing->typical[SIDE_GOOD]);
	print_side(out, answer, printing, "bad", printing->typical[SIDE_BAD]);
	print_parts(out, answer, printing);
	fputc('\n', out);
	terminal_write_wrapped(out, answer_get(answer, "verdict").text, 0);
	fputc('\n', out);
	if (suspects->row_count)
		print_suspects(out, suspects, USUAL_SUSPECTS, printing);
	else
		output_table(out, answer_table(answer, "functions"), USUAL_FUNCTIONS);
	if (chains->row_count)
		print_chain(out, chains, printing);
	if (harmless->row_count) {
		fputs("\nChanged, but without making the run longer:\n", out);
		print_suspects(out, harmless, USUAL_HARMLESS, printing);
	}
	if (variables->row_count) {
		fputc('\n', out);
		output_table(out, variables, USUAL_VARIABLES);
	}
	print_next(out, chains, printing);
}

static void check_limit(const struct answer *answer, int *status)
{
	double regression = answer_get(answer, "regression").real;
	double change = answer_get(answer, "change").real;
	fflush(stdout);
	if (regression > fail_over) {
		print_note("the program is %.1f%% slower, which is over the limit of %g%%", 100 * regression,
			   100 * fail_over);
		*status = EXIT_OVER_LIMIT;
	} else if (change > fail_over) {
		print_note("the bad side takes %.1f%% longer, but only %.1f%% can be told from noise and the machine; "
			   "more runs a side, recorded in turns, tell smaller changes",
			   100 * change, 100 * regression);
	}
}

static void print_weights(FILE *out, const struct answer *answer, void *context)
{
	(void)context;
	bool is_time = answer_get(answer, "good_ns").type != CELL_ABSENT;
	double change = answer_get(answer, "change").real;
	char *unit = text_for_terminal(answer_get(answer, "unit").text);
	fprintf(out, "From %s to %s in %s: %s%s.\n\n", figure_text(answer, is_time ? "good_ns" : "good").text,
		figure_text(answer, is_time ? "bad_ns" : "bad").text, unit, change >= 0.005 ? "+" : "",
		percent_text(change).text);
	if (answer_table(answer, "suspects")->row_count)
		output_table(out, answer_table(answer, "suspects"), 2 * USUAL_FUNCTIONS);
	else
		fputs("No function grew by 0.5% of that.\n", out);
	free(unit);
}

static struct error *compare_weights(const struct sides *sides, int *status)
{
	struct answer answer = { 0 };
	struct error *error = weights_diff_answer(sides, &answer);
	if (!error)
		error = output_answer(stdout, &answer, print_weights, NULL);
	if (!error)
		check_limit(&answer, status);
	answer_deinit(&answer);
	return error;
}

static struct error *run(char **operands, int *status)
{
	struct side_traces traces = { 0 };
	struct error *error = side_traces_name(&traces, operands, "diff");
	if (!error)
		error = side_traces_load(&traces);
	struct sides sides = side_traces_models(&traces);
	if (!error && weights_are_all(&sides)) {
		error = compare_weights(&sides, status);
	} else if (!error) {
		struct comparison comparison;
		struct answer answer = { 0 };
		struct printing printing = { 0 };
		comparison_init(&comparison, &sides);
		diff_answer(&comparison, &answer);
		for (enum side side = 0; side < SIDE_COUNT; side++)
			printing.typical[side] =
				side_traces_path(&traces, comparison_typical(&comparison, side)->model);
		error = output_answer(stdout, &answer, print_text, &printing);
		if (!error)
			check_limit(&answer, status);
		string_set_deinit(&printing.texts);
		answer_deinit(&answer);
		comparison_deinit(&comparison);
	}
	side_traces_deinit(&traces);
	return error;
}

const struct command diff_command = {
	.name = "diff",
	.usage = "[options] GOOD... [--against] BAD...",
	.summary = "Find why one run is slower than another",
	.description = "  taut diff before.taut after.taut\n"
		       "  taut diff main-*.taut --against branch-*.taut --fail-over 5%\n"
		       "Several runs a side, recorded in turns, tell smaller changes from the noise.",
	.groups = { &options, ANALYSIS_OPTIONS },
	.max_operands = INT_MAX,
	.run = run,
};
