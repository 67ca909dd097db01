// Allocation that does not return failure: when memory runs out, taut says so and exits. Not for the runtime.
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Every result is freed with free().
void *must_calloc(size_t count, size_t size_bytes) __attribute__((returns_nonnull));
void *must_realloc(void *block, size_t count, size_t size_bytes) __attribute__((returns_nonnull));
char *must_strdup(const char *text) __attribute__((returns_nonnull));
char *must_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *must_vformat(const char *format, va_list arguments) __attribute__((format(printf, 1, 0), returns_nonnull));
