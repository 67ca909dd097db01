#include "base/text.h"

#include "base/memory.h"

#include <locale.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

struct character {
	size_t bytes, width;
	bool is_valid, is_safe;
};

static locale_t utf8;

static void open_utf8(void)
{
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

static bool is_control(wchar_t code)
{
	// The last two ranges part lines, and override or isolate the direction of writing.
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static struct character first_character(const char *text)
{
	if ((unsigned char)*text < 0x80)
		return (struct character){ .bytes = 1, .width = 1, .is_valid = true, .is_safe = !is_control(*text) };
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, open_utf8);
	locale_t previous = uselocale(utf8);
	wchar_t code = 0;
	size_t bytes = mbrtowc(&code, text, strnlen(text, 4), &(mbstate_t){ 0 });
	int width = wcwidth(code);
	uselocale(previous);
	// glibc decodes past the last code point of Unicode.
	if (bytes > 4 || code > 0x10ffff)
		return (struct character){ .bytes = 1, .width = 1 };
	return (struct character){ bytes, width < 0 ? 1 : (size_t)width, true, !is_control(code) };
}

static char *escaped(const char *text, bool keeps_controls)
{
	char *copy = must_calloc(strlen(text) + 1, strlen("\\xNN"));
	for (char *end = copy; *text;) {
		struct character character = first_character(text);
		bool is_kept = keeps_controls ? character.is_valid : character.is_safe;
		for (size_t i = 0; i < character.bytes; i++, text++) {
			if (is_kept)
				*end++ = *text;
			else
				end += snprintf(end, sizeof "\\xNN", "\\x%02x", (unsigned char)*text);
		}
	}
	return copy;
}

char *text_for_terminal(const char *text)
{
	return escaped(text, false);
}

char *text_as_utf8(const char *text)
{
	return escaped(text, true);
}

size_t text_safe_character_bytes(const char *text)
{
	struct character character = first_character(text);
	return character.is_safe ? character.bytes : 0;
}

// Steps over as many whole characters as fit in `*width` columns, and takes what they fill from it.
static const char *skip_columns(const char *text, size_t *width)
{
	while (*text) {
		struct character character = first_character(text);
		if (character.width > *width)
			break;
		*width -= character.width;
		text += character.bytes;
	}
	return text;
}

size_t text_width(const char *safe_text)
{
	size_t left = (size_t)-1;
	skip_columns(safe_text, &left);
	return (size_t)-1 - left;
}

char *text_fitted(const char *text, size_t width)
{
	char *safe = text_for_terminal(text);
	size_t whole = text_width(safe);
	if (whole <= width)
		return safe;
	size_t kept = width ? width - 1 : 0;
	size_t head = kept - kept / 2;
	size_t before_tail = whole - kept / 2;
	const char *head_end = skip_columns(safe, &head);
	const char *tail = skip_columns(safe, &before_tail);
	if (before_tail) // The cut fell inside a wide character.
		tail += first_character(tail).bytes;
	char *fitted = must_format("%.*s%s%s", (int)(head_end - safe), safe, width ? "…" : "", tail);
	free(safe);
	return fitted;
}
