#include "format/text_words.h"

#include "base/duration.h"
#include "base/memory.h"
#include "base/nearest.h"
#include "format/reader.h"
#include "format/writer.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

// Text pasted from a web page or a document often has no-break spaces.
static size_t space_bytes(const char *at)
{
	if (*at == ' ' || *at == '\t')
		return 1;
	return at[0] == '\xc2' && at[1] == '\xa0' ? 2 : 0;
}

// `*at` is just after a backslash. Returns 0 for an escape that is not valid.
static char take_escape(char **at)
{
	char *escape = *at;
	if (escape[0] == 'x' && isxdigit((unsigned char)escape[1]) && isxdigit((unsigned char)escape[2])) {
		*at += 3;
		return (char)strtol((char[]){ escape[1], escape[2], 0 }, NULL, 16);
	}
	static const char letters[] = "\"\\nt";
	const char *letter = *escape ? strchr(letters, *escape) : NULL;
	if (!letter)
		return 0;
	*at += 1;
	return "\"\\\n\t"[letter - letters];
}

// `*at` is at the opening quote, where the text is put, and is left after the closing one.
static struct error *unquote(char **at)
{
	char *out = (*at)++;
	for (char next; (next = *(*at)++) != '"'; *out++ = next) {
		if (!next)
			return error_with_remedy(error_create("a quote is not closed"), "end the text with \"");
		if (next == '\\' && !(next = take_escape(at)))
			return error_with_remedy(error_create("a backslash starts no valid escape"),
						 "write \\\\, \\\", \\n, \\t, or \\x01 to \\xff");
	}
	*out = '\0';
	if (**at && !space_bytes(*at))
		return error_with_remedy(error_create("text follows a closing quote"), "write a quote in text as \\\"");
	return NULL;
}

struct error *word_take(char **line, struct word *word)
{
	char *at = *line;
	while (space_bytes(at))
		at += space_bytes(at);
	*word = (struct word){ 0 };
	if (!*at || *at == '#')
		return NULL;
	char *key_end = at;
	while (isalnum((unsigned char)*key_end) || *key_end == '_')
		key_end++;
	if (*key_end == '=') {
		if (key_end == at)
			return error_with_remedy(error_create("= has no field before it"),
						 "write field=value without spaces");
		*key_end = '\0';
		word->key = at;
		at = key_end + 1;
	}
	word->value = at;
	word->is_quoted = *at == '"';
	struct error *error = word->is_quoted ? unquote(&at) : NULL;
	if (error)
		return error;
	if (strncmp(at, "“", strlen("“")) == 0)
		return error_with_remedy(error_create("a value starts with a curly quote"), "use straight ones: \"");
	while (*at && !space_bytes(at))
		at++;
	*line = at + space_bytes(at);
	*at = '\0';
	return NULL;
}

bool reference_parse(enum field_type type, const char *text, uint64_t *number)
{
	if (tolower((unsigned char)text[0]) != type_shapes[type].prefix || !isdigit((unsigned char)text[1]))
		return false;
	char *end;
	*number = strtoull(text + 1, &end, 10);
	return !*end;
}

static bool number_parse(const char *text, uint64_t *number)
{
	char *end;
	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

static bool real_parse(const char *text, uint64_t *word)
{
	char *end;
	double value = strtod(text, &end);
	memcpy(word, &value, sizeof value);
	return end != text && !*end;
}

static bool flag_parse(const char *text, uint64_t *word)
{
	static const char *const names[] = { "0", "1", "no", "yes", "false", "true" };
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		*word = i % 2;
		if (strcasecmp(text, names[i]) == 0)
			return true;
	}
	return false;
}

static struct error *unknown_value(const struct type_shape *type, const char *text)
{
	struct error *error = error_create("'%.80s' is not a %s", text, type->name);
	struct nearest nearest = { .typed = text };
	error_with_remedy(error, "choose from %s", type->values[0]);
	for (size_t i = 0; i < type->value_count; i++) {
		nearest_offer(&nearest, type->values[i]);
		if (i)
			error_with_remedy(error, "%s, %s", error->remedy, type->values[i]);
	}
	return nearest.name ? error_with_remedy(error, "did you mean %s?", nearest.name) : error;
}

struct error *value_parse(enum field_type type, const char *text, uint64_t *word)
{
	bool is_valid;
	const char *remedy;
	if (type_shapes[type].values)
		return enumeration_parse(type, text, word) ? NULL : unknown_value(&type_shapes[type], text);
	switch (type) {
	case FIELD_TEXT:
		*word = text_as_word(text);
		if (strlen(text) <= TRACE_MAX_TEXT_BYTES)
			return NULL;
		return error_with_remedy(error_create("a text is longer than %d bytes", TRACE_MAX_TEXT_BYTES),
					 "shorten it");
	case FIELD_DURATION:
		is_valid = duration_parse(text, (int64_t *)word);
		remedy = "write a number and its unit with no space, as in 1.5ms, up to 4 years";
		break;
	case FIELD_REAL:
		is_valid = real_parse(text, word);
		remedy = "write it as in 2.5 or -1e9";
		break;
	case FIELD_FLAG:
		is_valid = flag_parse(text, word);
		remedy = "write 1 or 0";
		break;
	case FIELD_THREAD:
		is_valid = reference_parse(type, text, word) && *word && *word <= TRACE_MAX_THREADS;
		remedy = "threads are t1, t2 and so on, up to t16777216";
		break;
	default:
		is_valid = number_parse(text, word);
		remedy = "write it as in 4096 or 0x1000";
		break;
	}
	if (is_valid)
		return NULL;
	return error_with_remedy(error_create("'%.80s' is not a valid %s", text, type_shapes[type].name), "%s", remedy);
}
