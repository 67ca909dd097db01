// Finds the command, runs it, and turns its outcome into an exit status.
#include "base/nearest.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/progress_line.h"
#include "cli/terminal.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define AS_POINTER(name) &name##_command,
static const struct command *const commands[] = { TAUT_COMMANDS(AS_POINTER) NULL };

static void write_overview(FILE *out)
{
	const char *bold = style(out, STYLE_BOLD);
	const char *plain = style(out, STYLE_PLAIN);
	fprintf(out, "taut finds what holds a parallel program back, and what fixing it would gain.\n\n");
	fprintf(out, "%sUsage%s\n  taut COMMAND [options]\n  taut run -- PROGRAM [ARGUMENT...]    to start with\n\n",
		bold, plain);
	fprintf(out, "%sCommands%s\n", bold, plain);
	for (const struct command *const *command = commands; *command; command++) {
		int column = fprintf(out, "  %-9s", (*command)->name);
		terminal_write_wrapped(out, (*command)->summary, (size_t)column);
	}
	fprintf(out, "\n'taut help COMMAND' shows a command's options; 'taut --version', the version.\n");
}

static void write_help(FILE *out, const struct command *command)
{
	terminal_write_wrapped(out, command->summary, 0);
	fprintf(out, "\n%sUsage%s\n  taut %s %s\n", style(out, STYLE_BOLD), style(out, STYLE_PLAIN), command->name,
		command->usage);
	if (command->description) {
		const char *last_break = strrchr(command->description, '\n');
		fprintf(out, "\n%s%s", command->description, last_break && !last_break[1] ? "" : "\n");
	}
	options_write_help(out, command);
}

static const struct command *command_named(const char *name)
{
	for (const struct command *const *command = commands; *command; command++)
		if (strcmp((*command)->name, name) == 0)
			return *command;
	return NULL;
}

static struct error *unknown_command(const char *name)
{
	struct nearest nearest = { .typed = name };
	for (const struct command *const *command = commands; *command; command++)
		nearest_offer(&nearest, (*command)->name);
	nearest_offer(&nearest, *name == '-' ? "--help" : "help");
	nearest_offer(&nearest, "--version");
	struct error *error = error_as_usage(error_create("'%s' is not a command", name));
	if (nearest.name)
		return error_with_remedy(error, "did you mean %s?", nearest.name);
	if (strchr(name, '/') && access(name, X_OK) == 0)
		return error_with_remedy(error, "to profile it, write taut run -- %s", name);
	return error_with_remedy(error, "taut --help lists the commands");
}

static struct error *start_command(const struct command *command, int argc, char **argv, int *status)
{
	char **operands;
	bool wants_help = false;
	struct error *error = options_parse(command, argc, argv, &operands, &wants_help);
	if (error)
		return error;
	if (wants_help) {
		write_help(stdout, command);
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
		write_overview(stderr);
		*status = EXIT_USAGE;
	} else if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
		puts("taut " TAUT_VERSION);
	} else if (asks_for_help(argv[1]) && (argc == 2 || asks_for_help(argv[2]))) {
		write_overview(stdout);
	} else {
		const char *name = argv[asks_for_help(argv[1]) ? 2 : 1];
		const struct command *command = command_named(name);
		if (!command)
			return unknown_command(name);
		if (name == argv[1])
			return start_command(command, argc - 1, argv + 1, status);
		write_help(stdout, command);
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
