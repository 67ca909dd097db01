#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *checked(void *block)
{
	if (block)
		return block;
	fputs("taut: out of memory; free some, or record a shorter run with --duration or --last\n", stderr);
	_exit(1);
}

void *must_calloc(size_t count, size_t size_bytes)
{
	return checked(calloc(count ? count : 1, size_bytes));
}

void *must_realloc(void *block, size_t count, size_t size_bytes)
{
	return checked(reallocarray(block, count ? count : 1, size_bytes));
}

char *must_strdup(const char *text)
{
	return checked(strdup(text));
}

char *must_vformat(const char *format, va_list arguments)
{
	char *text;
	return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *must_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = must_vformat(format, arguments);
	va_end(arguments);
	return text;
}
