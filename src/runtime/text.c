#include "runtime/text.h"

size_t text_length(const char *text, size_t limit)
{
	size_t length = 0;
	while (length < limit && text[length])
		length++;
	return length;
}

const char *text_after(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return NULL;
	return text;
}

uint64_t text_take_number(const char **text)
{
	uint64_t number = 0;
	for (; **text >= '0' && **text <= '9'; ++*text)
		number = number * 10 + (uint64_t)(**text - '0');
	if (**text)
		++*text;
	return number;
}

uint64_t bytes_hash(uint64_t seed, const void *bytes, size_t size_bytes)
{
	for (size_t i = 0; i < size_bytes; i++) {
		seed = (seed + ((const uint8_t *)bytes)[i] + 1) * 0x9e3779b97f4a7c15U;
		seed ^= seed >> 29;
	}
	return seed;
}

void text_add_bytes(struct text *text, const char *bytes, size_t size_bytes)
{
	for (size_t i = 0; i < size_bytes && text->length + 1 < text->capacity; i++)
		text->start[text->length++] = bytes[i];
	text->start[text->length] = '\0';
}

void text_add(struct text *text, const char *more)
{
	text_add_bytes(text, more, text_length(more, text->capacity));
}

void text_add_number(struct text *text, uint64_t number, unsigned base)
{
	char digits[20];
	size_t first = sizeof digits;
	do
		digits[--first] = "0123456789abcdef"[number % base];
	while (number /= base);
	text_add_bytes(text, digits + first, sizeof digits - first);
}
