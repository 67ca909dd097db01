// The commands of TAUT_COMMANDS, by name.
#pragma once

#include "cli/command.h"

// Up to a NULL.
extern const struct command *const commands[];

// An unknown name is an error that suggests the nearest.
struct error *command_find(const char *name, const struct command **command);
