#include "record/command_line.h"

#include "base/vec.h"

#include <stdbool.h>
#include <string.h>

typedef VEC(char) text;

static void append(text *line, const char *piece)
{
	for (; *piece; piece++)
		vec_push(line, *piece);
}

static bool needs_quotes(const char *word)
{
	for (const unsigned char *at = (const unsigned char *)word; *at; at++)
		if (*at <= ' ' || strchr("!\"#$&'()*;<>?[\\]^`{|}~", *at))
			return true;
	return !*word;
}

char *command_line_quote(char *const *arguments)
{
	text line = { 0 };
	for (char *const *word = arguments; *word; word++) {
		const char *quote = needs_quotes(*word) ? "'" : "";
		append(&line, word == arguments ? "" : " ");
		append(&line, quote);
		for (const char *at = *word; *at; at++)
			append(&line, *at == '\'' ? "'\\''" : (char[]){ *at, '\0' });
		append(&line, quote);
	}
	vec_push(&line, '\0');
	return line.items;
}
