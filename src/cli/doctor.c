#include "base/memory.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/record.h"
#include "cli/terminal.h"
#include "record/checkup.h"

static const struct {
	const char *word;
	enum style style;
} verdicts[] = {
	[VERDICT_OK] = { "ok", STYLE_GREEN },
	[VERDICT_LIMITED] = { "limited", STYLE_YELLOW },
	[VERDICT_MISSING] = { "missing", STYLE_RED },
};

static const struct column columns[] = {
	{ "name", "Check", UNIT_TEXT },
	{ "status", "Status", UNIT_TEXT },
	{ "finding", "Finding", UNIT_TEXT },
	{ "remedy", "Remedy", UNIT_TEXT },
};

static const char *summary(const struct checkup *checkup)
{
	if (checkup->has_runtime)
		return checkup->has_perf ? "taut can record here, with perf events."
					 : "taut can record here, with the timer sampler.";
	return checkup->has_perf ? "taut can record here only with --no-runtime or --pid." : "taut cannot record here.";
}

static void print_text(FILE *out, const struct answer *answer, void *context)
{
	(void)answer;
	const struct checkup *checkup = context;
	fprintf(out, "%s%s%s\n\n", style(out, STYLE_BOLD), summary(checkup), style(out, STYLE_PLAIN));
	vec_each(check, &checkup->checks) {
		size_t indent = fprintf(out, "%-15s", check->name);
		fputs(style(out, verdicts[check->verdict].style), out);
		indent += fprintf(out, "%-9s", verdicts[check->verdict].word);
		fputs(style(out, STYLE_PLAIN), out);
		terminal_write_wrapped(out, check->finding, indent);
		// On one line, so that the command can be copied.
		if (check->remedy)
			fprintf(out, "%*sFor more: %s\n", (int)indent, "", check->remedy);
	}
}

static struct error *run(char **operands, int *status)
{
	(void)operands;
	char *runtime_path = NULL;
	error_destroy(record_find_runtime(&runtime_path)); // The checkup says that it is missing.
	struct checkup checkup;
	checkup_init(&checkup, runtime_path);
	free(runtime_path);

	struct answer answer = { 0 };
	const char *fallback = checkup.has_runtime ? "timer" : "none";
	answer_set(&answer, "sampler", UNIT_TEXT, cell_text(checkup.has_perf ? "perf" : fallback));
	struct table *table = answer_add_table(&answer, "checks", columns, COUNT_OF(columns));
	vec_each(check, &checkup.checks)
		TABLE_ROW(table, cell_text(check->name), cell_text(verdicts[check->verdict].word),
			  cell_text(check->finding), cell_text(check->remedy));
	struct error *error = output_answer(stdout, &answer, print_text, &checkup);
	if (!error && !checkup.has_runtime)
		*status = EXIT_FAILED;
	answer_deinit(&answer);
	checkup_deinit(&checkup);
	return error;
}

const struct command doctor_command = {
	.name = "doctor",
	.usage = "[options]",
	.summary = "Say what can be recorded on this machine, and how to get more",
	.description = "It fails only if a plain `taut record` would.\n",
	.groups = { &output_options },
	.run = run,
};
