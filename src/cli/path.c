#include "analysis/path.h"

#include "analysis/diff/moment.h"
#include "cli/chain.h"
#include "cli/command.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/output.h"

enum {
	USUAL_STEPS = 20,
	USUAL_TOTALS = 12,
	USUAL_COMMANDS = 40
};

static int64_t at_ns = -1;
static int64_t tid;

static const struct option_group options =
	OPTION_GROUP("Options",
		     { "at", 0, "TIME", "follow only the stall at this time, and compare it with others of its kind",
		       option_duration, &at_ns },
		     { "thread", 0, "ID", "with --at, take this thread's stall", option_count, &tid });

static void print_text(FILE *out, const struct answer *answer, void *context)
{
	(void)context;
	const struct table *steps = answer_table(answer, "steps");
	const struct table *commands = answer_table(answer, "commands");
	fprintf(out, "The critical path takes %s, in %s step%s.\n\n", figure_text(answer, "length_ns").text,
		number_text(UNIT_COUNT, cell_integer((int64_t)steps->row_count)).text,
		steps->row_count == 1 ? "" : "s");
	if (commands) {
		output_table(out, commands, USUAL_COMMANDS);
		fputc('\n', out);
	}
	output_table(out, answer_table(answer, "totals"), USUAL_TOTALS);
	fputc('\n', out);
	if (steps->row_count <= USUAL_STEPS)
		output_table(out, steps, 0);
	else
		fputs("Every step, in order: --table steps, with --from and --to for a part.\n", out);
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	if (at_ns >= 0)
		return moment_answer(answers_model(trace), at_ns, tid, answer);
	path_answer(answers_model(trace), answer);
	return NULL;
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	if (tid && at_ns < 0)
		return error_as_usage(error_with_remedy(error_create("--thread needs --at"), "add --at TIME"));
	return input_print(operands[0], ask, at_ns >= 0 ? chain_print_moment : print_text);
}

const struct command path_command = {
	.name = "path",
	.usage = "[options] [FILE]",
	.summary = "Show the chain of work and waits that set the run time",
	.groups = { &options, ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};
