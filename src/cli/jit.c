#include "analysis/jit/jit.h"

#include "base/memory.h"
#include "cli/command.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/next.h"
#include "cli/rows.h"
#include "cli/terminal.h"
#include "load/load.h"

#include <string.h>

enum {
	USUAL_ROWS = 6,
	MOST_ADVICE = 3,
};

static const char *counts_path;

static const struct option_group options = OPTION_GROUP(
	"Options", { "counts", 0, "FILE", "a run with --bytecodes, to set what is asked for beside what is allocated",
		     option_text, &counts_path });

// `hot_key` leaves out the rows in which it is zero, and `advice_key` explains `subject_key`.
static const struct section {
	const char *table, *title, *hot_key, *subject_key, *advice_key;
} sections[] = {
	{ "tiers", "Compilations", NULL, NULL, NULL },
	{ "methods", "Hot methods, with what is inlined in them", NULL, NULL, NULL },
	{ "not_inlined", "Hot calls that were not inlined", "time_ns", "cause", "advice" },
	{ "deoptimisations", "Deoptimisations", NULL, "reason", "meaning" },
	{ "removed_allocations", "Allocations that escape analysis removed", NULL, NULL, NULL },
	{ "removed_locks", "Locks that were removed", NULL, NULL, NULL },
	{ "allocations", "Allocations that stayed", NULL, NULL, NULL },
	{ "barriers", "Memory barriers with samples", "time_ns", NULL, NULL },
};

static void print_advice(FILE *out, const struct table *table, const struct section *section)
{
	struct string_set said = { 0 };
	for (struct row row = { table, 0 }; row.index < MIN(table->row_count, USUAL_ROWS); row.index++) {
		const char *advice = row_text(row, section->advice_key);
		size_t count = said.texts.count;
		const char *text =
			advice ? string_set_format(&said, "%s: %s.", row_text(row, section->subject_key), advice)
			       : NULL;
		if (said.texts.count > count && count < MOST_ADVICE)
			terminal_write_wrapped(out, text, 0);
	}
	string_set_deinit(&said);
}

static void print_section(FILE *out, const struct answer *answer, const struct section *section)
{
	struct table shown = *answer_table(answer, section->table);
	while (section->hot_key && shown.row_count &&
	       row_number((struct row){ &shown, shown.row_count - 1 }, section->hot_key) <= 0)
		shown.row_count--;
	if (!shown.row_count)
		return;
	fprintf(out, "\n%s%s%s\n", style(out, STYLE_BOLD), section->title, style(out, STYLE_PLAIN));
	output_table(out, &shown, USUAL_ROWS);
	if (section->advice_key)
		print_advice(out, &shown, section);
}

static void print_text(FILE *out, const struct answer *answer, void *path)
{
	struct string_set texts = { 0 };
	fputs(style(out, STYLE_BOLD), out);
	terminal_write_wrapped(out, answer_get(answer, "verdict").text, 0);
	fputs(style(out, STYLE_PLAIN), out);
	if (answer_get(answer, "java_ns").type != CELL_ABSENT)
		terminal_write_wrapped(
			out,
			string_set_format(
				&texts,
				"Java ran for %s: %s interpreted, %s profiling, %s optimised, %s native or in the JVM.",
				figure_text(answer, "java_ns").text, figure_text(answer, "interpreted_share").text,
				figure_text(answer, "profiling_share").text,
				figure_text(answer, "optimised_share").text, figure_text(answer, "other_share").text),
			0);
	terminal_write_wrapped(
		out,
		string_set_format(&texts, "Compiling took %s; deoptimisations threw away %s of compiling.",
				  figure_text(answer, "compile_ns").text, figure_text(answer, "wasted_ns").text),
		0);
	for (size_t i = 0; i < COUNT_OF(sections); i++)
		print_section(out, answer, &sections[i]);
	const char *file = next_file(&texts, path);
	fprintf(out, "\nNext: taut jit%s --table compilations     taut view%s\n", file, file);
	string_set_deinit(&texts);
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	const struct model *model = answers_model(trace);
	if (!has_jit(&model->jit))
		return error_with_remedy(
			error_create("%s has nothing from a JVM's compilers", model->origin.file),
			"record OpenJDK 17 or later without --bytecodes, --no-jit or a -XX:LogFile of its own, with a "
			"taut that was built with a JDK, libexpat1-dev and libcapstone-dev");
	if (!counts_path) {
		jit_answer(model, NULL, answer);
		return NULL;
	}
	struct model counted;
	struct error *error = load_path(&counted, counts_path, &(struct load_options){ 0 });
	if (error)
		return error;
	if (counted.counts.opcodes.count)
		jit_answer(model, &counted, answer);
	else
		error = error_with_remedy(error_create("%s has no counts of bytecodes", counts_path),
					  "record the same command again, with --bytecodes -o FILE");
	model_deinit(&counted);
	return error;
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	return input_print(operands[0], ask, print_text);
}

const struct command jit_command = {
	.name = "jit",
	.usage = "[options] [FILE]",
	.summary = "Show what a JVM compiled, inlined, deoptimised and removed",
	.description = "  taut record -- java -jar app.jar\n"
		       "  taut jit\n"
		       "  taut record --bytecodes -o counts.taut -- java -jar app.jar\n"
		       "  taut jit --counts counts.taut\n"
		       "Times in code and objects really made are estimates from samples.",
	.groups = { &options, ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};
