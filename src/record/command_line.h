// A program's arguments as one text.
#pragma once

// The arguments, up to a NULL, quoted so that a POSIX shell reads them back. The caller frees the result.
char *command_line_quote(char *const *arguments);
