// Reads the text form: one record a line, as [TIME] [THREAD] KIND [FIELD=VALUE]...
#include "base/duration.h"
#include "base/memory.h"
#include "base/nearest.h"
#include "format/reading.h"
#include "format/text_references.h"

#include <ctype.h>
#include <string.h>

enum {
	MAX_LINE_BYTES = 1 << 22, // Room for three texts of the greatest length, escaped throughout.
	LINES_BETWEEN_ANNOUNCEMENTS = 1 << 14,
};

struct text_reader {
	struct reading *reading;
	struct text_references references;
	VEC(char) line;
	size_t line_number;
	bool is_last_line; // No line end followed it.
	bool is_trace;     // Some line has begun as only a record would.
	bool has_records;
};

// What comes before the fields.
struct opening {
	bool has_time, has_thread;
};

// Lines end with LF, CRLF or CR.
static struct error *read_line(struct text_reader *reader)
{
	FILE *file = reader->reading->file;
	reader->line.count = 0;
	reader->line_number++;
	int byte;
	while ((byte = getc_unlocked(file)) != EOF && byte != '\n' && byte != '\r') {
		if (!byte)
			return error_with_remedy(error_create("the line holds a zero byte"), "save the file as UTF-8");
		if (reader->line.count == MAX_LINE_BYTES)
			return error_with_remedy(error_create("the line is longer than %d bytes", MAX_LINE_BYTES),
						 "put each record on a line of its own");
		vec_push(&reader->line, (char)byte);
	}
	vec_push(&reader->line, '\0');
	reader->is_last_line = byte == EOF;
	if (byte == '\r' && (byte = getc_unlocked(file)) != '\n')
		ungetc(byte, file);
	return NULL;
}

static struct error *parse_kind(const char *name, struct record *record)
{
	for (size_t kind = 0; kind < RECORD_KIND_LIMIT; kind++) {
		const char *known = record_shapes[kind].name;
		if (known && *known == tolower((unsigned char)*name) && strcasecmp(known, name) == 0) {
			record->kind = (enum record_kind)kind;
			return NULL;
		}
	}
	struct nearest nearest = { .typed = name };
	for (size_t kind = 0; kind < RECORD_KIND_LIMIT; kind++)
		if (record_shapes[kind].name)
			nearest_offer(&nearest, record_shapes[kind].name);
	struct error *error = error_create("'%.80s' is not a kind of record", name);
	if (nearest.name)
		return error_with_remedy(error, "did you mean %s?", nearest.name);
	return error_with_remedy(error, "a line looks like '10ms t1 wait call=sleep', and a comment starts with #");
}

static struct error *check_scope(const struct record_shape *shape, struct opening opening)
{
	static const char *const needs[] = { "takes no time or thread", "needs a time and no thread",
					     "needs a time and a thread" };
	static const char *const examples[] = { "", "10ms ", "10ms t1 " };
	if (opening.has_time == (shape->scope != SCOPE_TRACE) && opening.has_thread == (shape->scope == SCOPE_THREAD))
		return NULL;
	return error_with_remedy(error_create("%s %s", shape->name, needs[shape->scope]), "write it as in '%s%s'",
				 examples[shape->scope], shape->name);
}

static bool starts_with_thread(const char *text)
{
	text += strspn(text, " \t");
	return tolower((unsigned char)text[0]) == 't' && isdigit((unsigned char)text[1]);
}

static struct error *parse_opening(struct text_reader *reader, char **line, struct word word, struct record *record)
{
	struct opening opening = { 0 };
	struct error *error = NULL;
	if (!word.key && *word.value && strchr("0123456789.-", *word.value)) {
		opening.has_time = true;
		reader->is_trace |= starts_with_thread(*line);
		if ((error = value_parse(FIELD_DURATION, word.value, (uint64_t *)&record->time_ns)) ||
		    (error = word_take(line, &word)))
			return error;
	}
	if (word.value && !word.key && starts_with_thread(word.value)) {
		uint64_t thread = 0;
		opening.has_thread = reader->is_trace = true;
		if ((error = value_parse(FIELD_THREAD, word.value, &thread)) || (error = word_take(line, &word)))
			return error;
		record->thread = (uint32_t)thread;
	}
	if (!word.value || word.key)
		return error_with_remedy(error_create("the kind of record is missing"),
					 "put it before the fields, as in '10ms t1 wait call=sleep'");
	reader->is_trace |= strchr(*line, '=') && opening.has_time;
	if ((error = parse_kind(word.value, record)))
		return error;
	reader->is_trace |= strchr(*line, '=') || opening.has_time;
	return check_scope(&record_shapes[record->kind], opening);
}

static struct error *unknown_field(const struct record_shape *shape, struct word word)
{
	struct nearest nearest = { .typed = word.key ? word.key : word.value };
	struct error *error = word.key ? error_create("%s has no field '%.80s'", shape->name, word.key)
				       : error_create("'%.80s' belongs to no field of %s", word.value, shape->name);
	error_with_remedy(error, "%s",
			  shape->field_count ? "quote a value that has spaces; the fields are" : "remove it");
	for (size_t i = 0; i < shape->field_count; i++) {
		nearest_offer(&nearest, shape->fields[i].name);
		error_with_remedy(error, "%s%s %s", error->remedy, i ? "," : "", shape->fields[i].name);
	}
	return nearest.name ? error_with_remedy(error, "did you mean %s=?", nearest.name) : error;
}

// The index of the word's field, or the number of fields. Without a key, a word is a flag or else the first field.
static size_t field_of(const struct record_shape *shape, struct word word, bool is_first, bool *is_bare_flag)
{
	for (size_t i = 0; i < shape->field_count; i++) {
		*is_bare_flag = !word.key && !word.is_quoted && shape->fields[i].type == FIELD_FLAG &&
				strcasecmp(word.value, shape->fields[i].name) == 0;
		if (*is_bare_flag || (word.key && strcasecmp(word.key, shape->fields[i].name) == 0))
			return i;
	}
	return !word.key && is_first ? 0 : shape->field_count;
}

// Sorts the rest of the line's words by field. A bare flag is set at once, and has a key but no value.
static struct error *gather_fields(char *line, struct record *record, struct word *words)
{
	const struct record_shape *shape = &record_shapes[record->kind];
	for (bool is_first = true;; is_first = false) {
		struct word word;
		struct error *error = word_take(&line, &word);
		if (error || !word.value)
			return error;
		bool is_bare_flag = false;
		size_t index = field_of(shape, word, is_first, &is_bare_flag);
		if (index == shape->field_count)
			return unknown_field(shape, word);
		word.key = shape->fields[index].name;
		if (words[index].key)
			return error_with_remedy(error_create("%s is given twice", word.key), "keep one");
		if (!*word.value && shape->fields[index].type != FIELD_TEXT)
			return error_with_remedy(error_create("%s has no value", word.key),
						 "write it right after the =, or leave the field out");
		words[index] = is_bare_flag ? (struct word){ .key = word.key } : word;
		record->words[index] = is_bare_flag;
	}
}

static struct error *parse_fields(struct text_reader *reader, char *line, struct record *record)
{
	const struct record_shape *shape = &record_shapes[record->kind];
	bool is_definition = shape_is_definition(shape);
	struct word words[RECORD_MAX_FIELDS] = { 0 };
	struct error *error = gather_fields(line, record, words);
	for (size_t i = is_definition; !error && i < shape->field_count; i++) {
		const struct field *field = &shape->fields[i];
		if (!words[i].value)
			record->words[i] = field->type == FIELD_TEXT ? text_as_word("") : record->words[i];
		else if (type_shapes[field->type].prefix && field->type != FIELD_THREAD)
			error = text_references_use(&reader->references, field, words[i], &record->words[i]);
		else
			error = value_parse(field->type, words[i].value, &record->words[i]);
	}
	return !error && is_definition ? text_references_define(&reader->references, words[0], record) : error;
}

// Leaves the record's kind zero for a line without one.
static struct error *parse_line(struct text_reader *reader, struct record *record)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	char *line = reader->line.items;
	if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
		line += strlen(byte_order_mark);
	struct word word;
	struct error *error = word_take(&line, &word);
	if (error || !word.value || (error = parse_opening(reader, &line, word, record)))
		return error;
	return parse_fields(reader, line, record);
}

static bool is_utf16(const struct text_reader *reader)
{
	return reader->line_number == 1 && reader->line.count >= 2 &&
	       (memcmp(reader->line.items, "\xff\xfe", 2) == 0 || memcmp(reader->line.items, "\xfe\xff", 2) == 0);
}

// Says where `cause` happened, and takes it over. A last line that is broken off is only worth a warning.
static struct error *fail_at_line(struct text_reader *reader, struct error *cause)
{
	struct reading *reading = reader->reading;
	struct error *error = NULL;
	if (is_utf16(reader))
		error = error_with_remedy(error_create("%s is UTF-16 text", reading->name), "save it as UTF-8");
	else if (!reader->is_trace && !reader->has_records)
		error = reading_not_a_trace(reading);
	else if (reader->is_last_line && reader->has_records)
		reading->warning = must_format("%s seems cut short; its last line, %zu, was left out: %s",
					       reading->name, reader->line_number, cause->message);
	else
		error = error_with_remedy(
			error_create("%s:%zu: %s", reading->name, reader->line_number, cause->message), "%s",
			cause->remedy);
	error_destroy(cause);
	return error;
}

static struct error *read_record(struct text_reader *reader)
{
	struct reading *reading = reader->reading;
	struct record record = { 0 };
	struct error *cause = read_line(reader);
	if (!cause && reader->is_last_line && ferror(reading->file))
		return reading_failure(reading);
	if (!cause)
		cause = parse_line(reader, &record);
	struct error *error = reader->references.handler_error;
	reader->references.handler_error = NULL;
	if (error) {
		error_destroy(cause);
		return error;
	}
	if (cause)
		return fail_at_line(reader, cause);
	if (!record.kind)
		return NULL;
	reader->has_records = true;
	return reading->handler(reading->context, &record);
}

struct error *read_text(struct reading *reading)
{
	struct text_reader reader = { .reading = reading,
				      .references = { .handler = reading->handler, .context = reading->context } };
	struct error *error = NULL;
	while (!error && !reader.is_last_line) {
		error = read_record(&reader);
		if (reader.line_number % LINES_BETWEEN_ANNOUNCEMENTS == 0)
			reading_announce_progress(reading);
	}
	if (!error && !reader.has_records)
		error = error_with_remedy(error_create("%s holds no records", reading->name),
					  "make a trace with taut record -- COMMAND");
	text_references_deinit(&reader.references);
	vec_deinit(&reader.line);
	return error;
}
