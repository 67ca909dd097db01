#include "cli/report.h"

#include "analysis/report.h"
#include "cli/command.h"
#include "cli/first_screen.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/views.h"

static struct error *ask(struct answers *trace, struct answer *answer)
{
	report_answer(answers_replay(trace), answer);
	return NULL;
}

struct error *report_print(FILE *out, const char *path)
{
	return input_print_to(out, path, ask, first_screen_print);
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	return (views_are_chosen() ? views_print : report_print)(stdout, operands[0]);
}

const struct command report_command = {
	.name = "report",
	.usage = "[options] [FILE]",
	.summary = "Say what holds the program back, and what to fix first",
	.description =
		"FILE is " DEFAULT_TRACE " unless given. Other tables: --table threads, functions, waits or pools.",
	.groups = { &view_options, ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};
