#include "load/formats/json.h"

#include "base/memory.h"

#include <inttypes.h>

#define MALFORMED "check it with a JSON validator"

void json_init(struct json *json, struct import *import)
{
	*json = (struct json){ .import = import, .input = import->input };
}

void json_deinit(struct json *json)
{
	vec_deinit(&json->unescaped);
}

static uint64_t lines_in_buffer(const struct input *input)
{
	uint64_t count = 0;
	for (const char *at = input->buffer; (at = memchr(at, '\n', (size_t)(input->next - at))); at++)
		count++;
	return count;
}

void json_fail(struct json *json, const char *remedy, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *cause = must_vformat(format, arguments);
	va_end(arguments);
	if (!json->has_stopped)
		import_fail(json->import, json->passed_lines + lines_in_buffer(json->input) + 1, remedy,
			    "%s, at byte %" PRIu64, cause, input_offset(json->input));
	json->has_stopped = true;
	free(cause);
}

static bool more(struct json *json)
{
	struct input *input = json->input;
	if (input->end - input->next > INPUT_MAX_LINE_BYTES)
		json_fail(json, "taut reads none longer", "a value is longer than %d MiB", INPUT_MAX_LINE_BYTES >> 20);
	json->passed_lines += input->has_ended ? 0 : lines_in_buffer(input);
	return input_more(input);
}

static void stop_at_end(struct json *json)
{
	json->input->next = json->input->end;
	json->has_stopped = true;
}

static __attribute__((noinline)) int peek_past_space(struct json *json)
{
	struct input *input = json->input;
	do {
		while (*input->next == ' ' || *input->next == '\n' || *input->next == '\r' || *input->next == '\t')
			input->next++;
		if (input->next < input->end)
			return (unsigned char)*input->next;
	} while (more(json));
	return EOF;
}

static inline int peek(struct json *json)
{
	unsigned char first = (unsigned char)*json->input->next;
	if (first == ' ')
		first = (unsigned char)*++json->input->next;
	return first > ' ' ? first : peek_past_space(json);
}

int json_peek(struct json *json)
{
	return peek(json);
}

static __attribute__((cold)) void fail_to_find(struct json *json, const char *wanted)
{
	int found = peek(json);
	if (found == EOF)
		stop_at_end(json);
	else if (found > ' ' && found < 0x7f)
		json_fail(json, MALFORMED, "expected %s but found '%c'", wanted, found);
	else
		json_fail(json, MALFORMED, "expected %s but found the byte 0x%02x", wanted, (unsigned)found);
}

static inline bool expect(struct json *json, char mark, const char *wanted)
{
	if (peek(json) != mark) {
		fail_to_find(json, wanted);
		return false;
	}
	json->input->next++;
	return true;
}

// The first quote or backslash, or `end`. Eight bytes at a time.
static inline char *plain_end(char *at, const char *end)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	for (uint64_t word; end - at >= 8; at += 8) {
		memcpy(&word, at, 8);
		uint64_t quotes = word ^ ones * '"';
		uint64_t slashes = word ^ ones * '\\';
		uint64_t found = (((quotes - ones) & ~quotes) | ((slashes - ones) & ~slashes)) & ones * 0x80;
		if (found)
			return at + __builtin_ctzll(found) / 8;
	}
	while (at < end && *at != '"' && *at != '\\')
		at++;
	return at;
}

static bool read_code_unit(const char *at, const char *end, uint32_t *unit)
{
	char digits[5] = { 0 };
	if (end - at < 6 || at[0] != '\\' || at[1] != 'u' ||
	    strspn(memcpy(digits, at + 2, 4), "0123456789abcdefABCDEF") < 4)
		return false;
	*unit = (uint32_t)strtoul(digits, NULL, 16);
	return true;
}

static void push_character(struct json *json, uint32_t code)
{
	if (!code || (code >= 0xd800 && code < 0xe000))
		code = 0xfffd;
	int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	vec_push(&json->unescaped, (char)(extra ? 0xff80U >> extra | code >> 6 * extra : code));
	while (extra--)
		vec_push(&json->unescaped, (char)(0x80 | (code >> 6 * extra & 0x3f)));
}

// An escape that JSON lacks stays as it is: tools write Windows paths that way.
static struct json_text unescape(struct json *json, const char *at, const char *end)
{
	static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
	json->unescaped.count = 0;
	while (at < end) {
		uint32_t code, low;
		const char *letter = *at == '\\' && at[1] ? strchr(letters, at[1]) : NULL;
		if (read_code_unit(at, end, &code)) {
			at += 6;
			if (code >> 10 == 0x36 && read_code_unit(at, end, &low) && low >> 10 == 0x37) {
				code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
				at += 6;
			}
			push_character(json, code);
		} else {
			vec_push(&json->unescaped, letter ? meanings[letter - letters] : *at);
			at += letter ? 2 : 1;
		}
	}
	return (struct json_text){ json->unescaped.items, json->unescaped.count };
}

static __attribute__((noinline)) struct json_text awkward_string(struct json *json, bool is_wanted)
{
	struct input *input = json->input;
	bool has_escapes = false;
	for (size_t length = 1;;) {
		char *at = plain_end(input->next + length, input->end);
		length = (size_t)(at - input->next);
		if (*at == '"') {
			const char *start = input->next + 1;
			input->next = at + 1;
			return is_wanted && has_escapes ? unescape(json, start, at)
							: (struct json_text){ start, length - 1 };
		}
		if (at + 1 < input->end) {
			has_escapes = true;
			length += 2;
			continue;
		}
		if (!is_wanted) {
			input->next += length - 1;
			length = 1;
		}
		if (!more(json)) {
			stop_at_end(json);
			return (struct json_text){ "", 0 };
		}
	}
}

static inline struct json_text string(struct json *json, bool is_wanted)
{
	char *start = json->input->next + 1;
	char *end = plain_end(start, json->input->end);
	if (*end != '"')
		return awkward_string(json, is_wanted);
	json->input->next = end + 1;
	return (struct json_text){ start, (size_t)(end - start) };
}

static inline bool is_in_word(char letter)
{
	return (letter >= '0' && letter <= '9') || letter == '.' || letter == '-' || letter == '+' ||
	       ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

// Python writes NaN and Infinity.
static bool is_value(struct json_text text)
{
	static const char *const words[] = { "true", "false", "null", "NaN", "Infinity", "-Infinity" };
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strlen(words[i]) == text.size_bytes && memcmp(words[i], text.start, text.size_bytes) == 0)
			return true;
	return *text.start == '-';
}

static inline struct json_text word(struct json *json)
{
	struct input *input = json->input;
	size_t length = 0;
	for (;;) {
		while (is_in_word(input->next[length]))
			length++;
		if (input->next + length < input->end)
			break;
		if (!more(json)) {
			stop_at_end(json);
			return (struct json_text){ "", 0 };
		}
	}
	struct json_text text = { input->next, length };
	if (!(*text.start >= '0' && *text.start <= '9') && !is_value(text)) {
		fail_to_find(json, "a value");
		return (struct json_text){ "", 0 };
	}
	input->next += length;
	text.size_bytes = *text.start == 'n' ? 0 : length;
	return text;
}

static inline bool next_in(struct json *json, struct json_place *place, char opener, char closer)
{
	if (json->has_stopped)
		return false;
	if (!place->has_begun) {
		if (!expect(json, opener, opener == '{' ? "an object" : "an array"))
			return false;
	} else if (peek(json) != closer && !expect(json, ',', opener == '{' ? "',' or '}'" : "',' or ']'")) {
		return false;
	}
	place->has_begun = true;
	int first = peek(json);
	if (first == EOF)
		stop_at_end(json);
	json->input->next += first == closer;
	return first != closer && first != EOF;
}

bool json_next_item(struct json *json, struct json_place *place)
{
	return next_in(json, place, '[', ']');
}

bool json_next_member(struct json *json, struct json_place *place)
{
	if (!next_in(json, place, '{', '}'))
		return false;
	if (*json->input->next != '"') {
		fail_to_find(json, "a key in double quotes");
		return false;
	}
	struct json_text key = string(json, true);
	size_t length = key.size_bytes < sizeof place->key ? key.size_bytes : 0;
	memset(place->key, 0, sizeof place->key);
	for (size_t i = 0; i < length; i++)
		place->key[i] = key.start[i];
	return expect(json, ':', "':'");
}

static void skip(struct json *json, int depth)
{
	struct json_place place = { 0 };
	int first = peek(json);
	if (first == '"')
		string(json, false);
	else if (first != '{' && first != '[')
		word(json);
	else if (depth == JSON_MAX_DEPTH)
		json_fail(json, "taut reads none deeper", "values are nested more than %d deep", JSON_MAX_DEPTH);
	else
		while (first == '{' ? json_next_member(json, &place) : json_next_item(json, &place))
			skip(json, depth + 1);
}

void json_skip(struct json *json)
{
	skip(json, 0);
}

struct json_text json_scalar(struct json *json)
{
	int first = peek(json);
	if (first == '"')
		return string(json, true);
	if (first != '{' && first != '[')
		return word(json);
	skip(json, 0);
	return (struct json_text){ "", 0 };
}
