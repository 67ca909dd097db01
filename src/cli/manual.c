// Writes the help as manual pages, in roff.
#include "cli/commands.h"
#include "cli/help.h"

static void write_text(FILE *out, const char *text)
{
	fputs("\\&", out); // A line that begins with a full stop or a quote would be a request.
	for (; *text; text++) {
		if (*text == '\\' || *text == '-')
			fputs(*text == '-' ? "\\-" : "\\e", out);
		else if (*text != '\n')
			fputc(*text, out);
		else if (text[1])
			fputs("\n\\&", out);
	}
	fputc('\n', out);
}

static void write_options(FILE *out, const struct command *command)
{
	if (command->groups[0])
		fputs(".SH OPTIONS\n", out);
	for (size_t i = 0; i < MAX_OPTION_GROUPS && command->groups[i]; i++) {
		for (const struct option_row *row = command->groups[i]->rows; row->name; row++) {
			fputs(".TP\n\\fB", out);
			if (row->letter)
				fprintf(out, "\\-%c\\fR, \\fB", row->letter);
			fputs("\\-\\-", out);
			for (const char *at = row->name; *at; at++)
				fprintf(out, *at == '-' ? "\\%c" : "%c", *at);
			fprintf(out, "\\fR \\fI%s\\fR\n", row->argument ?: "");
			write_text(out, row->help);
		}
	}
}

static void write_command(FILE *out, const struct command *command)
{
	fprintf(out, ".TH taut-%s 1 \"\" \"taut " TAUT_VERSION "\"\n.SH NAME\ntaut\\-%s \\- ", command->name,
		command->name);
	write_text(out, command->summary);
	fprintf(out, ".SH SYNOPSIS\n.B taut %s\n", command->name);
	write_text(out, command->usage);
	if (command->description) {
		fputs(".SH DESCRIPTION\n.nf\n", out);
		write_text(out, command->description);
		fputs(".fi\n", out);
	}
	write_options(out, command);
	fputs(".SH SEE ALSO\n.BR taut (1)\n", out);
}

static void write_overview(FILE *out)
{
	fputs(".TH taut 1 \"\" \"taut " TAUT_VERSION "\"\n"
	      ".SH NAME\ntaut \\- find what holds a parallel program back, and what fixing it would gain\n"
	      ".SH SYNOPSIS\n.B taut run \\-\\-\n.I PROGRAM\n.RI [ ARGUMENT ...]\n.br\n.B taut\n.I COMMAND\n.RI [ "
	      "options ]\n"
	      ".SH DESCRIPTION\ntaut records one run of an unmodified program, without root, as a graph of who waited "
	      "for\n"
	      "whom. Every other command puts a question to that trace, which is\n.B run.taut\nunless another is "
	      "named.\n"
	      ".SH COMMANDS\n",
	      out);
	for (const struct command *const *command = commands; *command; command++) {
		fprintf(out, ".TP\n.BR taut\\-%s (1)\n", (*command)->name);
		write_text(out, (*command)->summary);
	}
	fputs(".SH EXIT STATUS\n0 when done, 1 on failure, 2 for wrong usage, and 3 when\n.B \\-\\-fail\\-over\n"
	      "is exceeded. Commands that run a program end as it did, or with 125 when taut itself fails.\n"
	      ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nTurns colour off.\n"
	      ".SH SEE ALSO\nThe full manual, in\n.I share/doc/taut\nunder the prefix where taut is installed.\n",
	      out);
}

void manual_write(FILE *out, const struct command *command)
{
	if (command)
		write_command(out, command);
	else
		write_overview(out);
}
