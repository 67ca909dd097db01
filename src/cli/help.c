#include "cli/help.h"

#include "cli/commands.h"
#include "cli/terminal.h"

#include <string.h>

// The first commands of the list are those that most people need.
enum {
	LEADING_COMMANDS = 3
};

void help_write_overview(FILE *out)
{
	const char *bold = style(out, STYLE_BOLD);
	const char *plain = style(out, STYLE_PLAIN);
	fprintf(out, "taut finds what holds a parallel program back, and what fixing it would gain.\n\n");
	fprintf(out, "%sUsage%s\n  taut run -- PROGRAM [ARGUMENT...]\n  taut COMMAND [options]\n", bold, plain);
	for (size_t i = 0; commands[i]; i++) {
		if (i == 0 || i == LEADING_COMMANDS)
			fprintf(out, "\n%s%s%s\n", bold, i ? "More commands" : "To start with", plain);
		int column = fprintf(out, "  %-10s", commands[i]->name);
		terminal_write_wrapped(out, commands[i]->summary, (size_t)column);
	}
	fprintf(out, "\n'taut help COMMAND' shows a command's options; 'taut --version', the version.\n");
}

void help_write(FILE *out, const struct command *command)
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

// Each on a line of its own, with a tab before what it does.
static void write_words(FILE *out, const struct command *command)
{
	for (const struct command *const *each = commands; !command && *each; each++)
		fprintf(out, "%s\t%s\n", (*each)->name, (*each)->summary);
	for (size_t i = 0; command && i < MAX_OPTION_GROUPS && command->groups[i]; i++)
		for (const struct option_row *row = command->groups[i]->rows; row->name; row++)
			fprintf(out, "--%s\t%s\n", row->name, row->help);
}

static bool take_word(char ***words, const char *word)
{
	bool is_there = **words && strcmp(**words, word) == 0;
	*words += is_there;
	return is_there;
}

struct error *help_run(char **words)
{
	bool wants_manual = take_word(&words, "--man"), wants_words = take_word(&words, "--words");
	bool is_about_help = take_word(&words, "help") || take_word(&words, "--help") || take_word(&words, "-h");
	const struct command *command = NULL;
	struct error *error = *words && !is_about_help ? command_find(*words, &command) : NULL;
	if (error)
		return error;
	if (wants_manual)
		manual_write(stdout, command);
	else if (wants_words)
		write_words(stdout, command);
	else if (command)
		help_write(stdout, command);
	else
		help_write_overview(stdout);
	return NULL;
}
