#include "model/names.h"

#include "base/memory.h"
#include "base/nearest.h"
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
		} else if ((*at == '<' || *at == '(') &&
			   (depth || (length && at[-1] != '.'))) { // Go has "pkg.(*Type).method".
			depth++;
		} else if (depth) {
			depth -= *at == '>' || *at == ')';
		} else if (*at == ' ' && at > full && at[-1] == ')') { // " const", " [clone]".
			const char *scope = strstr(at, "::");
			if (!scope)
				break;
			at = scope - 1;
		} else if (*at == ' ' && *full != '<' && strchr(at, '(') &&
			   strchr(full, '<')) { // A template's return type.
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
	size_t distance = edit_distance(wanted, name);
	return strcasestr(name, wanted) ? distance / 16 : distance;
}

void shortlist_deinit(struct shortlist *shortlist)
{
	for (size_t i = 0; i < SHORTLIST_LENGTH; i++)
		free(shortlist->names[i]);
}

void shortlist_offer_at(struct shortlist *shortlist, const char *name, size_t distance)
{
	size_t at = 0;
	for (; at < SHORTLIST_LENGTH && shortlist->names[at] && shortlist->distances[at] <= distance; at++)
		if (strcmp(shortlist->names[at], name) == 0)
			return;
	if (at == SHORTLIST_LENGTH || !*name)
		return;
	free(shortlist->names[SHORTLIST_LENGTH - 1]);
	for (size_t i = SHORTLIST_LENGTH - 1; i > at; i--) {
		shortlist->names[i] = shortlist->names[i - 1];
		shortlist->distances[i] = shortlist->distances[i - 1];
	}
	shortlist->names[at] = must_strdup(name);
	shortlist->distances[at] = distance;
}

void shortlist_offer(struct shortlist *shortlist, const char *name)
{
	shortlist_offer_at(shortlist, name, name_distance(shortlist->wanted, name));
}

char *shortlist_text(const struct shortlist *shortlist)
{
	char *list = must_strdup("");
	for (size_t i = 0; i < SHORTLIST_LENGTH && shortlist->names[i]; i++) {
		char *longer = must_format("%s%s%s", list, i ? ", " : "", shortlist->names[i]);
		free(list);
		list = longer;
	}
	return list;
}
