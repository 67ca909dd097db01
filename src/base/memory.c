#include "base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	LARGE_BYTES = 8 << 20
};

static void *checked(void *block)
{
	if (block)
		return block;
	fputs("taut: out of memory; free some, or record a shorter run with --duration or --last\n", stderr);
	_exit(1);
}

// Huge pages spare a large array most of its page faults. The advice covers the whole of its mapping, since one that is
// split in two could no longer be grown without copying.
static void *on_huge_pages(void *block, size_t size_bytes)
{
	if (size_bytes >= LARGE_BYTES) {
		size_t offset_bytes = (uintptr_t)block % (size_t)getpagesize();
		madvise((char *)block - offset_bytes, offset_bytes + malloc_usable_size(block), MADV_HUGEPAGE);
	}
	return block;
}

void *must_calloc(size_t count, size_t size_bytes)
{
	return checked(calloc(count ? count : 1, size_bytes));
}

void *must_realloc(void *block, size_t count, size_t size_bytes)
{
	return on_huge_pages(checked(reallocarray(block, count ? count : 1, size_bytes)), count * size_bytes);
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
