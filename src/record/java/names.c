#include "record/java/names.h"

#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
	ESCAPE_BYTES = sizeof "\\u0000" - 1,
	PAIR_BYTES = 6, // Two halves of a surrogate pair.
};

static char *put_character(char *out, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	*out++ = (char)(leads[more] | code >> 6 * more);
	while (more--)
		*out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return out;
}

// The ten bits of a surrogate whose second byte begins with `mark`, or -1.
static int32_t half_at(const uint8_t *at, uint8_t mark)
{
	return at[0] == 0xed && (at[1] & 0xf0) == mark && (at[2] & 0xc0) == 0x80 ? (at[1] & 0xf) << 6 | (at[2] & 0x3f)
										 : -1;
}

char *java_name_decode(char *name)
{
	char *out = name;
	for (const uint8_t *at = (uint8_t *)name; *at;) {
		int32_t high = half_at(at, 0xa0), low = high < 0 ? -1 : half_at(at + PAIR_BYTES / 2, 0xb0);
		if (low >= 0) {
			out = put_character(out, 0x10000 + (uint32_t)(high << 10 | low));
			at += PAIR_BYTES;
		} else if (at[0] == 0xc0 && at[1] == 0x80) {
			*out++ = ' ';
			at += 2;
		} else {
			*out++ = (char)*at++;
		}
	}
	*out = '\0';
	return name;
}

char *java_name_unescape(char *name)
{
	char *out = name;
	for (const char *at = name; *at;) {
		char digits[ESCAPE_BYTES - 1] = "";
		if (at[0] != '\\' || at[1] != 'u' || strspn(at + 2, "0123456789abcdef") < sizeof digits - 1) {
			*out++ = *at++;
			continue;
		}
		memcpy(digits, at + 2, sizeof digits - 1);
		out = put_character(out, (uint32_t)strtoul(digits, NULL, 16) ?: ' ');
		at += ESCAPE_BYTES;
	}
	*out = '\0';
	return java_name_decode(name);
}

char *java_type_name(const char *signature)
{
	static const char letters[] = "ZBCSIJFD";
	static const char *const primitives[] = {
		"boolean", "byte", "char", "short", "int", "long", "float", "double"
	};
	size_t dimensions = strspn(signature, "[");
	const char *element = signature + dimensions, *letter = *element ? strchr(letters, *element) : NULL;
	element = letter ? primitives[letter - letters] : element + (*element == 'L');
	size_t length = strcspn(element, ";");
	char *name = must_calloc(length + 2 * dimensions + 1, 1), *end = name;
	for (size_t i = 0; i < length; i++)
		*end++ = (char)(element[i] == '/' ? '.' : element[i]);
	while (dimensions--)
		end = stpcpy(end, "[]");
	return name;
}
