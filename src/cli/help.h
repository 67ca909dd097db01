// `taut help`, and the same text as manual pages and as words for a shell to complete.
#pragma once

#include "cli/command.h"

void help_write_overview(FILE *out);
void help_write(FILE *out, const struct command *command);

// The words after "help": [--man | --words] [COMMAND].
struct error *help_run(char **words);

// manual.c. Of taut as a whole if `command` is NULL.
void manual_write(FILE *out, const struct command *command);
