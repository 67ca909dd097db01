#include "cli/commands.h"

#include "base/nearest.h"

#include <string.h>
#include <unistd.h>

#define AS_POINTER(name) &name##_command,
const struct command *const commands[] = { TAUT_COMMANDS(AS_POINTER) NULL };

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

struct error *command_find(const char *name, const struct command **command)
{
	for (const struct command *const *each = commands; (*command = *each); each++)
		if (strcmp((*each)->name, name) == 0)
			return NULL;
	return unknown_command(name);
}
