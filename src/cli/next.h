// The words of a command that an answer suggests typing next. Each has a space before it, and is kept in `texts`.
#pragma once

#include "base/string_set.h"

// Quoted for a shell, and safe for a terminal.
const char *next_word(struct string_set *texts, const char *text);

// The trace's path; nothing if that is NULL or the default.
const char *next_file(struct string_set *texts, const char *path);
