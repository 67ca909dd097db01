#include "format/text_writer.h"

#include "base/duration.h"
#include "base/text.h"
#include "format/shapes.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// A dump has millions of numbers, and fprintf() would take most of its time.
static void write_number(FILE *out, uint64_t value)
{
	char digits[20];
	char *start = digits + sizeof digits;
	do {
		*--start = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	fwrite_unlocked(start, 1, (size_t)(digits + sizeof digits - start), out);
}

// Exact, with no trailing zeros.
static void write_time(FILE *out, uint64_t ns, uint64_t unit_ns, const char *unit)
{
	write_number(out, ns / unit_ns);
	uint64_t rest = ns % unit_ns;
	if (rest)
		putc_unlocked('.', out);
	for (; rest; rest %= unit_ns) {
		rest *= 10;
		putc_unlocked((int)('0' + rest / unit_ns), out);
	}
	fputs_unlocked(unit, out);
}

static void write_duration(FILE *out, uint64_t ns)
{
	if (ns >= MILLISECOND_NS)
		write_time(out, ns, MILLISECOND_NS, "ms");
	else if (ns >= MICROSECOND_NS)
		write_time(out, ns, MICROSECOND_NS, "us");
	else
		write_time(out, ns, 1, "ns");
}

static void write_real(FILE *out, uint64_t word)
{
	double value;
	memcpy(&value, &word, sizeof value);
	char text[32];
	for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		snprintf(text, sizeof text, "%.*g", digits, value);
		if (strtod(text, NULL) == value)
			break;
	}
	fputs_unlocked(text, out);
}

static bool needs_quotes(const char *text)
{
	for (; *text; text++)
		if ((unsigned char)*text <= ' ' || (unsigned char)*text > '~' || strchr("\"\\#", *text))
			return true;
	return false;
}

static void write_quoted(FILE *out, const char *text)
{
	putc_unlocked('"', out);
	while (*text) {
		size_t safe_bytes = text_safe_character_bytes(text);
		if (*text == '"' || *text == '\\')
			putc_unlocked('\\', out);
		if (safe_bytes)
			fwrite_unlocked(text, 1, safe_bytes, out);
		else
			fprintf(out, "\\x%02x", (unsigned char)*text);
		text += safe_bytes ? safe_bytes : 1;
	}
	putc_unlocked('"', out);
}

static void write_value(FILE *out, enum field_type type, uint64_t word)
{
	if (type_shapes[type].prefix)
		putc_unlocked(type_shapes[type].prefix, out);
	if (type_shapes[type].values)
		fputs_unlocked(type_shapes[type].values[word], out);
	else if (type == FIELD_TEXT && needs_quotes(word_as_text(word)))
		write_quoted(out, word_as_text(word));
	else if (type == FIELD_TEXT)
		fputs_unlocked(word_as_text(word), out);
	else if (type == FIELD_DURATION)
		write_duration(out, word);
	else if (type == FIELD_REAL)
		write_real(out, word);
	else if (type == FIELD_ADDRESS)
		fprintf(out, "0x%" PRIx64, word);
	else
		write_number(out, word);
}

void record_write_text(FILE *out, const struct record *record)
{
	const struct record_shape *shape = &record_shapes[record->kind];
	if (shape->scope != SCOPE_TRACE)
		write_time(out, (uint64_t)record->time_ns, MILLISECOND_NS, "ms ");
	if (shape->scope == SCOPE_THREAD) {
		write_value(out, FIELD_THREAD, record->thread);
		putc_unlocked(' ', out);
	}
	fputs_unlocked(shape->name, out);
	for (size_t i = 0; i < shape->field_count; i++) {
		const struct field *field = &shape->fields[i];
		if (field->type == FIELD_TEXT ? !*word_as_text(record->words[i]) : !record->words[i])
			continue;
		putc_unlocked(' ', out);
		fputs_unlocked(field->name, out);
		putc_unlocked('=', out);
		write_value(out, field->type, record->words[i]);
	}
	putc_unlocked('\n', out);
}
