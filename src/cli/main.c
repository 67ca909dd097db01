// Finds the command, runs it, and turns its outcome into an exit status.
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/input.h"
#include "cli/progress_line.h"
#include "cli/terminal.h"

#include <errno.h>
#include <string.h>

static struct error *start_command(const struct command *command, int argc, char **argv, int *status)
{
	char **operands;
	bool wants_help = false;
	struct error *error = options_parse(command, argc, argv, &operands, &wants_help);
	if (error)
		return error;
	if (wants_help) {
		help_write(stdout, command);
		return NULL;
	}
	progress_line_start();
	input_asker = command->name;
	error = command->run(operands, status);
	progress_line_clear();
	if (error && !error->is_usage && command->runs_program && *status == EXIT_DONE)
		*status = EXIT_TAUT_FAILED;
	return error;
}

static bool asks_for_help(const char *word)
{
	return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static struct error *dispatch(int argc, char **argv, int *status)
{
	if (argc < 2) {
		help_write_overview(stderr);
		*status = EXIT_USAGE;
	} else if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
		puts("taut " TAUT_VERSION);
	} else if (asks_for_help(argv[1])) {
		return help_run(argv + 2);
	} else {
		const struct command *command;
		return command_find(argv[1], &command) ?: start_command(command, argc - 1, argv + 1, status);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	int status = EXIT_DONE;
	struct error *error = dispatch(argc, argv, &status);
	if (!error && (fflush(stdout) != 0 || ferror(stdout)))
		error = error_from_errno(errno, "cannot write to standard output");
	if (error) {
		print_error(error);
		if (status == EXIT_DONE)
			status = error->is_usage ? EXIT_USAGE : EXIT_FAILED;
		error_destroy(error);
	}
	return status;
}
