#include "analysis/tasks/tasks.h"

#include "cli/command.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/next.h"
#include "cli/rows.h"
#include "cli/terminal.h"

#include <string.h>

enum {
	USUAL_SITES = 12
};

static void print_advice(FILE *out, struct string_set *texts, struct row site)
{
	const char *flag = row_text(site, "flag");
	if (!flag)
		return;
	bool is_region =
		strcmp(row_text(site, "kind"), "region") == 0 || strcmp(row_text(site, "kind"), "static loop") == 0;
	const char *text =
		strcmp(flag, "too fine") == 0
			? string_set_format(texts,
					    "Too fine: at %s the runtime takes %s of the time, for pieces of %s. %s",
					    row_text(site, "site"), row_figure(site, "overhead").text,
					    row_figure(site, "median_ns").text,
					    is_region ? "Parallelise a loop further out, or merge regions."
						      : "Use larger chunks, or a cut-off below which no task is made.")
			: string_set_format(texts,
					    "Too coarse: %s can keep only %s cores busy, with pieces of up to %s. Cut "
					    "them smaller.",
					    row_text(site, "site"), row_figure(site, "parallelism").text,
					    row_figure(site, "largest_ns").text);
	fputc('\n', out);
	terminal_write_wrapped(out, text, 0);
}

static void print_text(FILE *out, const struct answer *answer, void *path)
{
	struct string_set texts = { 0 };
	const struct table *sites = answer_table(answer, "sites");
	fputs(style(out, STYLE_BOLD), out);
	terminal_write_wrapped(out, answer_get(answer, "verdict").text, 0);
	fputs(style(out, STYLE_PLAIN), out);
	terminal_write_wrapped(
		out,
		string_set_format(&texts,
				  "Work %s, span %s. Outside any task: %s, %s of the span. The runtime's overhead: %s.",
				  figure_text(answer, "work_ns").text, figure_text(answer, "span_ns").text,
				  figure_text(answer, "serial_ns").text, figure_text(answer, "serial_span_share").text,
				  figure_text(answer, "overhead_ns").text),
		0);
	fputc('\n', out);
	output_table(out, sites, USUAL_SITES);
	for (struct row site = { sites, 0 }; site.index < MIN(sites->row_count, USUAL_SITES); site.index++)
		print_advice(out, &texts, site);
	const char *function = answer_get(answer, "span_function").text, *file = next_file(&texts, path);
	fputs("\nNext: ", out);
	if (function)
		fprintf(out, "taut whatif%s --parallelize%s     ", file,
			next_word(&texts, string_set_format(&texts, "%s=8", function)));
	fprintf(out, "taut scale%s\n", file);
	string_set_deinit(&texts);
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	if (!has_tasks(&answers_model(trace)->tasks))
		return error_with_remedy(error_create("this trace has no tasks"),
					 "record a program that is linked dynamically to OpenMP or oneTBB; for plain "
					 "threads, see taut scale");
	tasks_answer(answers_replay(trace), answer);
	return NULL;
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	return input_print(operands[0], ask, print_text);
}

const struct command tasks_command = {
	.name = "tasks",
	.usage = "[options] [FILE]",
	.summary = "Show how parallel the tasks of OpenMP or oneTBB are, and which site limits that",
	.description = "Work is the time on one core, span the time on any number, and parallelism their ratio.\n"
		       "A site's work includes the tasks that its own make; its size is their median.",
	.groups = { ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};
