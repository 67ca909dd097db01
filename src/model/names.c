#include "model/names.h"

#include "base/memory.h"
#include "base/vec.h"

#include <ctype.h>
#include <string.h>

char *function_short_name(const char *full)
{
	static const char anonymous[] = "(anonymous namespace)::";
	char *name = must_calloc(strlen(full) + 1, 1);
	size_t length = 0;
	int depth = 0;
	for (const char *at = full; *at; at++) {
		bool in_operator = depth == 0 && length >= 8 && strncmp(name + length - 8, "operator", 8) == 0;
		if (depth == 0 && strncmp(at, anonymous, sizeof anonymous - 1) == 0) {
			at += sizeof anonymous - 2;
		} else if (in_operator && !isalnum((unsigned char)*at) && *at != '_') {
			size_t symbol = strncmp(at, "()", 2) == 0 ? 2 : MAX(strcspn(at, "("), 1);
			memcpy(name + length, at, symbol);
			length += symbol;
			at += symbol - 1;
		} else if ((*at == '<' || *at == '(') && (depth || (length && at[-1] != '.'))) { // Go has "pkg.(*Type).method".
			depth++;
		} else if (depth) {
			depth -= *at == '>' || *at == ')';
		} else if (*at == ' ' && at > full && at[-1] == ')') { // " const", " [clone]".
			const char *scope = strstr(at, "::");
			if (!scope)
				break;
			at = scope - 1;
		} else if (*at == ' ' && *full != '<' && strchr(at, '(') && strchr(full, '<')) { // A template's return type.
			length = 0;
		} else {
			name[length++] = *at;
		}
	}
	name[length] = '\0';
	return name;
}

enum name_fit function_name_fit(const char *full, const char *typed)
{
	if (strcmp(full, typed) == 0)
		return NAME_FITS_EXACTLY;
	char *name = function_short_name(full);
	size_t length = strlen(name);
	size_t typed_length = strlen(typed);
	enum name_fit fit = NAME_FITS_NOT;
	if (length >= typed_length && strcmp(name + length - typed_length, typed) == 0) {
		if (length == typed_length)
			fit = NAME_FITS_QUALIFIED;
		else if (strchr(":.", name[length - typed_length - 1]))
			fit = NAME_FITS_UNQUALIFIED;
	}
	free(name);
	return fit;
}

bool function_names_overload(const char *a, const char *b)
{
	char *short_a = function_short_name(a);
	bool is_same = function_name_fit(b, short_a) >= NAME_FITS_QUALIFIED;
	free(short_a);
	return is_same;
}

size_t name_distance(const char *wanted, const char *name)
{
	enum { MAX_COMPARED = 128 };
	size_t length = strnlen(name, MAX_COMPARED);
	size_t row[MAX_COMPARED + 1];
	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; i < MAX_COMPARED && wanted[i]; i++) {
		size_t diagonal = row[0]++;
		for (size_t j = 1; j <= length; j++) {
			size_t replaced = diagonal + (tolower((unsigned char)wanted[i]) != tolower((unsigned char)name[j - 1]));
			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return strcasestr(name, wanted) ? row[length] / 16 : row[length];
}

void nearest_deinit(struct nearest *nearest)
{
	for (size_t i = 0; i < NEAREST_COUNT; i++)
		free(nearest->names[i]);
}

void nearest_offer_at(struct nearest *nearest, const char *name, size_t distance)
{
	size_t at = 0;
	for (; at < NEAREST_COUNT && nearest->names[at] && nearest->distances[at] <= distance; at++)
		if (strcmp(nearest->names[at], name) == 0)
			return;
	if (at == NEAREST_COUNT || !*name)
		return;
	free(nearest->names[NEAREST_COUNT - 1]);
	for (size_t i = NEAREST_COUNT - 1; i > at; i--) {
		nearest->names[i] = nearest->names[i - 1];
		nearest->distances[i] = nearest->distances[i - 1];
	}
	nearest->names[at] = must_strdup(name);
	nearest->distances[at] = distance;
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	nearest_offer_at(nearest, name, name_distance(nearest->wanted, name));
}

char *nearest_list(const struct nearest *nearest)
{
	char *list = must_strdup("");
	for (size_t i = 0; i < NEAREST_COUNT && nearest->names[i]; i++) {
		char *longer = must_format("%s%s%s", list, i ? ", " : "", nearest->names[i]);
		free(list);
		list = longer;
	}
	return list;
}
