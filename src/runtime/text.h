// Strings without libc, whose functions a sanitizer may have replaced with ones that are not ready or not signal-safe.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t text_length(const char *text, size_t limit);

// What follows `prefix` in `text`, or NULL if it does not start so.
const char *text_after(const char *text, const char *prefix);

// Reads a decimal number and steps over it and one separator.
uint64_t text_take_number(const char **text);

uint64_t bytes_hash(uint64_t seed, const void *bytes, size_t size_bytes);

// Fills a buffer, which always ends in a zero byte. What does not fit is left out.
struct text {
	char *start;
	size_t length, capacity;
};

static inline struct text text_over(char *buffer, size_t capacity)
{
	buffer[0] = '\0';
	return (struct text){ .start = buffer, .capacity = capacity };
}

void text_add_bytes(struct text *text, const char *bytes, size_t size_bytes);
void text_add(struct text *text, const char *more);
void text_add_number(struct text *text, uint64_t number, unsigned base);
