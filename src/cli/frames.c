#include "cli/command.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/next.h"
#include "cli/output.h"
#include "cli/rows.h"
#include "cli/terminal.h"
#include "sql/where.h"

#include <ctype.h>

enum {
	USUAL_STATES = 10,
	INDENT = 3
};

static const char *expression;

static const struct option_group options =
	OPTION_GROUP("Options", { "where", 'w', "EXPR", "measure the time in which this SQL expression is true",
				  option_text, &expression });

static void print_indented(FILE *out, const char *text)
{
	fprintf(out, "%*s", INDENT, "");
	terminal_write_wrapped(out, text, INDENT);
}

static void print_finding(FILE *out, struct row finding, struct string_set *texts)
{
	const char *kind = row_text(finding, "kind");
	fprintf(out, "%s%-*zu%c%s: %s, %s of the run%s\n", style(out, STYLE_BOLD), INDENT, finding.index + 1,
		toupper((unsigned char)*kind), kind + 1, row_figure(finding, "cost_ns").text,
		row_figure(finding, "share").text, style(out, STYLE_PLAIN));
	print_indented(out, row_text(finding, "text"));
	if (row_table(finding, "code")->row_count)
		print_indented(out,
			       string_set_format(texts, "Code: %s.", owners_text(texts, row_table(finding, "code"))));
	fputc('\n', out);
}

static void print_findings(FILE *out, const struct answer *answer, const char *path)
{
	struct string_set texts = { 0 };
	const struct table *findings = answer_table(answer, "findings");
	for (struct row finding = { findings, 0 }; finding.index < findings->row_count; finding.index++)
		print_finding(out, finding, &texts);
	if (!findings->row_count) {
		const char *kinds = answer_get(answer, "looked_for").text;
		terminal_write_wrapped(
			out,
			kinds ? string_set_format(&texts, "No %s costs 5%% of the run; the file can show nothing else.",
						  kinds)
			      : "No straggler, serial phase, lock convoy, oversubscription or idleness beside waiting "
				"work costs 5% of the run.",
			0);
		fputc('\n', out);
	}
	fprintf(out, "The run's %s, by what its threads were doing:\n", figure_text(answer, "total_ns").text);
	output_table(out, answer_table(answer, "states"), USUAL_STATES);
	fprintf(out, "\nNext: taut frames%s --where \"threads('running') = 1 and threads('waiting') >= 1\"\n",
		next_file(&texts, path));
	string_set_deinit(&texts);
}

static void print_matches(FILE *out, const struct answer *answer)
{
	const struct table *intervals = answer_table(answer, "intervals");
	const char *estimate = answer_get(answer, "is_estimate").integer ? " This is an estimate, from samples." : "";
	if (!intervals->row_count) {
		fprintf(out, "Never true in the run's %s.%s\n", figure_text(answer, "total_ns").text, estimate);
		return;
	}
	fprintf(out, "%sTrue for %s of the run's %s (%s)%s, in %s stretch%s.%s\n\n", style(out, STYLE_BOLD),
		figure_text(answer, "matched_ns").text, figure_text(answer, "total_ns").text,
		figure_text(answer, "matched_share").text, style(out, STYLE_PLAIN),
		figure_text(answer, "interval_count").text, intervals->row_count == 1 ? "" : "es", estimate);
	output_table(out, answer_table(answer, "states"), USUAL_STATES);
	fputs("\nWhen: --table intervals\n", out);
}

static void print_text(FILE *out, const struct answer *answer, void *path)
{
	if (expression)
		print_matches(out, answer);
	else
		print_findings(out, answer, path);
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	return where_frames_answer(answers_model(trace), expression, answer);
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	return input_print(operands[0], ask, print_text);
}

const struct command frames_command = {
	.name = "frames",
	.usage = "[options] [FILE]",
	.summary = "Find stragglers, serial phases and convoys; time any combination of states",
	.description = "In EXPR, threads(X) is the number of threads in state X ('running', 'runnable', 'waiting') or\n"
		       "inside target X, such as 'region:solve', 'function:parse' or 'lock:table':\n\n"
		       "  taut frames --where \"threads('region:solve') = 1 and threads('waiting') >= 3\"",
	.groups = { &options, ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};
