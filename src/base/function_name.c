#include "base/function_name.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static bool is_in_word(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_';
}

// The length of the name of a C++ operator at `at`, or 0.
static size_t operator_length(const char *full, const char *at)
{
	if (!text_starts_with(at, "operator") || (at > full && is_in_word(at[-1])))
		return 0;
	const char *symbol = at + strlen("operator");
	if (is_in_word(*symbol))
		return 0;
	size_t length = text_starts_with(symbol, "()") ? 2
			: *symbol == ' '               ? strcspn(symbol, "(")
						       : strspn(symbol, "<>=!+-*/%&|^~[],");
	return (size_t)(symbol - at) + length;
}

// Just after the bracket that closes the one at `at`.
static const char *after_brackets(const char *at)
{
	for (int depth = 0; *at; at++) {
		depth += (*at == '<' || *at == '(') - (*at == ')' || (*at == '>' && at[-1] != '-'));
		if (!depth)
			return at + 1;
	}
	return at;
}

char *function_short_name(const char *full)
{
	static const char anonymous[] = "(anonymous namespace)::";
	char *name = must_calloc(strlen(full) + 1, 1);
	size_t length = 0;
	bool may_have_return_type = *full != '<' && strchr(full, '<') && strchr(full, '(');
	for (const char *at = full; *at;) {
		size_t whole = *at == 'o' ? operator_length(full, at) : 0;
		if (whole) {
			memcpy(name + length, at, whole);
			length += whole;
			at += whole + text_starts_with(at + whole, " <");
		} else if (text_starts_with(at, anonymous)) {
			at += strlen(anonymous);
		} else if (text_starts_with(at, "[abi:") && strchr(at, ']')) {
			at = strchr(at, ']') + 1;
		} else if (text_starts_with(at, "::<")) { // Rust's type arguments.
			at = after_brackets(at + 2);
		} else if ((*at == '<' || *at == '(') && length && at[-1] != '.') { // Go has "pkg.(*Type).method".
			at = after_brackets(at);
		} else if (*at == ' ' && at > full && at[-1] == ')') { // " const", " [clone]".
			at = strstr(at, "::") ? strstr(at, "::") : "";
		} else if (*at == ' ' && may_have_return_type) {
			length = 0;
			at++;
		} else {
			name[length++] = *at++;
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

bool function_name_matches(const char *full, const char *pattern)
{
	if (function_name_fit(full, pattern) != NAME_FITS_NOT)
		return true;
	if (!strpbrk(pattern, "*?["))
		return false;
	char *name = function_short_name(full);
	const char *part = name;
	while (part && fnmatch(pattern, part, 0) != 0)
		part = strstr(part, "::") ? strstr(part, "::") + 2 : NULL;
	bool matches = part;
	free(name);
	return matches;
}
