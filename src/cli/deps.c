#include "analysis/deps/deps.h"

#include "base/duration.h"
#include "base/function_name.h"
#include "cli/command.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/next.h"
#include "cli/rows.h"
#include "cli/terminal.h"

#include <string.h>

#define NOTABLE_SHARE 0.05

enum {
	USUAL_LOOPS = 15,
	USUAL_ADVICE = 8,
	USUAL_OBSTACLES = 4,
	USUAL_TIES = 3,
	USUAL_CHANCES = 3,
};

static int64_t cores;
static const char *wanted_loop;

static const struct option_group options = OPTION_GROUP(
	"Options",
	{ "cores", 0, "N", "predict gains on N cores (those of the recording, and at least 2)", option_count, &cores },
	{ "loop", 0, "FILE:LINE|FUNCTION", "explain that loop, or those of that function, in full", option_text,
	  &wanted_loop });

static bool is_wanted(struct row loop)
{
	return strcmp(row_text(loop, "place"), basename(wanted_loop)) == 0 ||
	       function_name_matches(row_text(loop, "function"), wanted_loop);
}

static void print_indented(FILE *out, const char *text)
{
	fputs("    ", out);
	terminal_write_wrapped(out, text, 4);
}

static void print_heading(FILE *out, const char *text)
{
	fprintf(out, "\n%s", style(out, STYLE_BOLD));
	terminal_write_wrapped(out, text, 0);
	fputs(style(out, STYLE_PLAIN), out);
}

static void print_loop(FILE *out, struct string_set *texts, struct row loop, size_t most_ties)
{
	const char *directive = row_text(loop, "directive");
	const char *worth = !directive ? ""
			    : row_number(loop, "gain") > 0
				    ? string_set_format(texts, ", would gain %s", row_figure(loop, "gain").text)
				    : ", but too short to gain from threads";
	fputs("  ", out);
	terminal_write_wrapped(out,
			       string_set_format(texts, "%s in %s: %s, %s of the run%s", row_text(loop, "place"),
						 row_text(loop, "function"), row_text(loop, "verdict"),
						 row_figure(loop, "share").text, worth),
			       2);
	if (directive)
		print_indented(out, directive);
	const struct table *ties = row_table(loop, "carried");
	size_t count = 0;
	for (struct row tie = { ties, 0 }; tie.index < ties->row_count; tie.index++)
		if ((directive || wanted_loop || row_number(tie, "blocks")) && count++ < most_ties)
			print_indented(out, string_set_format(texts, "%s.", row_text(tie, "text")));
	if (count > most_ties)
		print_indented(out, string_set_format(texts, "And %zu more.", count - most_ties));
	if (row_number(loop, "only_calls_block"))
		print_indented(out, "Nothing but calls is in the way: move them out, or build their code with taut cc "
				    "--memory too.");
	if (directive && row_number(loop, "recursive"))
		print_indented(out, "It runs inside itself, so use omp taskloop, or threads at the first level only.");
}

static void print_advice(FILE *out, struct string_set *texts, const struct table *loops)
{
	size_t count = 0;
	for (struct row loop = { loops, 0 }; loop.index < loops->row_count && count < USUAL_ADVICE; loop.index++) {
		if (!row_number(loop, "recommended"))
			continue;
		if (!count++)
			print_heading(out, "Try");
		print_loop(out, texts, loop, SIZE_MAX);
	}
	count = 0;
	for (struct row loop = { loops, 0 }; loop.index < loops->row_count && count < USUAL_OBSTACLES; loop.index++) {
		if (row_text(loop, "directive") || !(row_number(loop, "share") >= NOTABLE_SHARE))
			continue;
		if (!count++)
			print_heading(out, "In the way");
		print_loop(out, texts, loop, USUAL_TIES);
	}
}

static void print_chances(FILE *out, struct string_set *texts, const struct table *chances, const char *heading,
			  const char *joint)
{
	if (chances->row_count)
		print_heading(out, heading);
	for (struct row chance = { chances, 0 }; chance.index < MIN(chances->row_count, USUAL_CHANCES);
	     chance.index++) {
		const char *list = "";
		const struct table *parts = row_table(chance, "parts");
		for (struct row part = { parts, 0 }; part.index < parts->row_count; part.index++)
			list = string_set_format(texts, "%s%s%s %s", list, part.index ? joint : "",
						 row_text(part, "name"), row_figure(part, "share").text);
		fputs("  ", out);
		terminal_write_wrapped(
			out,
			string_set_format(
				texts, "In %s: %s. Would gain %s.%s", row_text(chance, "inside"), list,
				row_figure(chance, "gain").text,
				row_number(chance, "passes_own_code")
					? " Check that the lines between them pass nothing from one to another."
					: ""),
			2);
	}
}

static void print_overview(FILE *out, struct string_set *texts, const struct answer *answer)
{
	const struct table *loops = answer_table(answer, "loops");
	size_t count = 0;
	for (struct row loop = { loops, 0 }; loop.index < loops->row_count; loop.index++)
		count += row_number(loop, "recommended") > 0;
	fputs(style(out, STYLE_BOLD), out);
	if (count)
		fprintf(out, "Making %zu loop%s parallel would gain about %s on %s cores.\n", count,
			count == 1 ? "" : "s", figure_text(answer, "gain").text, figure_text(answer, "cores").text);
	else if (cell_number(answer_get(answer, "estimated")) > 0)
		fputs("A sampled run proves no loop parallel: record without --budget for that.\n", out);
	else
		fputs(loops->row_count ? "No loop is worth making parallel as it stands.\n"
				       : "No instrumented loop ran.\n",
		      out);
	fputs(style(out, STYLE_PLAIN), out);
	if (loops->row_count) {
		fputc('\n', out);
		output_table(out, loops, USUAL_LOOPS);
	}
	print_advice(out, texts, loops);
	print_chances(out, texts, answer_table(answer, "tasks"), "Independent tasks", ", ");
	print_chances(out, texts, answer_table(answer, "pipelines"), "Pipelines, if each iteration has its own buffers",
		      " > ");
}

static void print_text(FILE *out, const struct answer *answer, void *path)
{
	struct string_set texts = { 0 };
	const struct table *loops = answer_table(answer, "loops");
	if (!wanted_loop)
		print_overview(out, &texts, answer);
	for (struct row loop = { loops, 0 }; wanted_loop && loop.index < loops->row_count; loop.index++)
		if (is_wanted(loop))
			print_loop(out, &texts, loop, SIZE_MAX);
	fprintf(out, "\n%s\nShares and gains are estimated from the operations done, without the time in libraries.\n",
		answer_get(answer, "caveat").text);
	const char *file = next_file(&texts, path);
	if (!wanted_loop && loops->row_count)
		fprintf(out, "\nNext: taut deps%s --loop%s     taut view%s\n", file,
			next_word(&texts, row_text((struct row){ loops, 0 }, "place")), file);
	string_set_deinit(&texts);
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	const struct model *model = answers_model(trace);
	if (!has_deps(&model->deps))
		return error_with_remedy(
			error_create("this trace has no dependences%s%s", model->warnings.count ? ", and says: " : "",
				     model->warnings.count ? model->warnings.items[0] : ""),
			"build with taut cc --memory -- clang ARGUMENT..., then taut record -- PROGRAM");
	if (cores)
		deps_answer(model, (double)cores, answer);
	else
		deps_usual_answer(model, answer);
	int64_t from_ns, to_ns;
	error_destroy(range_chosen(&from_ns, &to_ns));
	if (from_ns || to_ns != MAX_TIME_NS)
		answer_warn(answer, "dependences are totals of the whole run, so --from and --to change nothing");
	const struct table *loops = answer_table(answer, "loops");
	for (struct row loop = { loops, 0 }; wanted_loop && loop.index < loops->row_count; loop.index++)
		if (is_wanted(loop))
			return NULL;
	return !wanted_loop ? NULL
			    : error_as_usage(error_with_remedy(error_create("no loop ran at or in '%s'", wanted_loop),
							       "taut deps --csv lists them all"));
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	return input_print(operands[0], ask, print_text);
}

const struct command deps_command = {
	.name = "deps",
	.usage = "[options] [FILE]",
	.summary = "Show which loops can run in parallel, and what is in the way",
	.description = "  taut cc --memory -- clang -O2 -o program program.c\n"
		       "  taut record -- ./program small-input\n"
		       "  taut deps",
	.groups = { &options, ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};
