#include "cli/command.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/record.h"
#include "cli/report.h"

#include <sys/stat.h>

static struct error *check_output(void)
{
	struct stat file;
	if (stat(record_path(), &file) != 0 || S_ISREG(file.st_mode) || S_ISDIR(file.st_mode))
		return NULL;
	return error_as_usage(error_with_remedy(error_create("the trace cannot be read back from %s", record_path()),
						"name a file with -o, or use taut record"));
}

static struct error *run(char **operands, int *status)
{
	struct error *error = input_check() ?: check_output();
	if (!error)
		error = record_begin(operands, status);
	if (!error && !record_announce_folder())
		error = report_print(stderr, record_path());
	return record_end(error, status);
}

const struct command run_command = {
	.name = "run",
	.usage = "[options] -- COMMAND [ARGUMENT...]",
	.summary = "Record a program, then report on standard error",
	.description = "The program keeps its standard streams, and taut ends as it does:\n\n"
		       "  taut run -- pigz -p 2 -c big.txt > big.gz",
	.groups = { &record_options, ANALYSIS_OPTIONS },
	.runs_program = true,
	.run = run,
};
