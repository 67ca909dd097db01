// Names from a profiled program may hold any bytes. These make them fit to show. They read UTF-8 whatever the locale.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

static inline bool text_starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

// A copy for the caller to free, in which each byte of a control character, of a character that reorders text, or of
// invalid UTF-8 is written as \xNN.
char *text_for_terminal(const char *text);

// The same for invalid UTF-8 alone, for formats that have their own way to hold control characters.
char *text_as_utf8(const char *text);

// How many bytes the first character has, or 0 if text_for_terminal() would replace it or the text is empty.
size_t text_safe_character_bytes(const char *text);

// How many columns of a terminal the result of text_for_terminal() fills.
size_t text_width(const char *safe_text);

// As text_for_terminal(), but at most `width` columns wide: a longer text loses its middle to an ellipsis.
char *text_fitted(const char *text, size_t width);
