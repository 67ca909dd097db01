#include "cli/next.h"

#include "base/text.h"
#include "cli/command.h"
#include "record/command_line.h"

#include <string.h>

const char *next_word(struct string_set *texts, const char *text)
{
	char *quoted = command_line_quote((char *const[]){ (char *)text, NULL });
	char *safe = text_for_terminal(quoted);
	const char *kept = string_set_format(texts, " %s", safe);
	free(quoted);
	free(safe);
	return kept;
}

const char *next_file(struct string_set *texts, const char *path)
{
	return path && strcmp(path, DEFAULT_TRACE) != 0 ? next_word(texts, path) : "";
}
