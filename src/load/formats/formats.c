#include "load/formats/formats.h"

#include "base/memory.h"
#include "format/binary.h"
#include "format/shapes.h"
#include "load/formats/import.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

enum {
	HEAD_BYTES = 1 << 16
};

static const uint8_t trace_signature[] = { TRACE_SIGNATURE };

static const char *after_word(const char *text)
{
	text += strcspn(text, " \t\r\n");
	return text + strspn(text, " \t");
}

// The first record begins with a time and a thread, or with a kind and a field.
static bool is_trace(const char *head, size_t size_bytes)
{
	if (size_bytes >= sizeof trace_signature && memcmp(head, trace_signature, sizeof trace_signature) == 0)
		return true;
	while (*(head += strspn(head, " \t\r\n")) == '#')
		head += strcspn(head, "\r\n");
	const char *second = after_word(head);
	if (isdigit((unsigned char)*head))
		return tolower((unsigned char)*second) == 't' && isdigit((unsigned char)second[1]) &&
		       strchr(" \t", second[1 + strspn(second + 1, "0123456789")]) &&
		       isalpha((unsigned char)*after_word(second)) && !memchr(head, ',', (size_t)(second - head));
	size_t length = strcspn(head, " \t");
	for (size_t kind = 0; kind < RECORD_KIND_LIMIT; kind++)
		if (record_shapes[kind].name && strlen(record_shapes[kind].name) == length &&
		    strncasecmp(record_shapes[kind].name, head, length) == 0)
			return second[strcspn(second, "= \t\r\n")] == '=';
	return false;
}

const struct format taut_format = { "taut", is_trace, NULL };

#define AS_POINTER(name) &name##_format,
static const struct format *const formats[] = { TAUT_FORMATS(AS_POINTER) };

static bool begins_with(struct input *input, const char *bytes)
{
	return input_peek(input, strlen(bytes)) && strncmp(input->next, bytes, strlen(bytes)) == 0;
}

struct input *formats_open_input(FILE *file, const char *name)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	struct input *input = input_create(file, name);
	if (begins_with(input, "\x1f\x8b"))
		input = input_create_gunzipping(input);
	if (begins_with(input, "\xff\xfe") || begins_with(input, "\xfe\xff"))
		input = input_create_from_utf16(input);
	if (begins_with(input, byte_order_mark))
		input->next += strlen(byte_order_mark);
	return input;
}

// Also for a file that nothing recognises, since it may be a text trace with a mistake in its first line.
static struct error *read_own(struct import *import, FILE *file)
{
	bool can_rewind = import->is_plain_file && fseeko(file, 0, SEEK_SET) == 0;
	FILE *stream = can_rewind ? file : input_as_file(import->input);
	if (!stream)
		return error_from_errno(errno, "cannot read %s", import->input->name);
	struct error *error =
		trace_read(stream, import->input->name, import->handler, import->context, &import->cut_warning);
	if (!can_rewind)
		fclose(stream);
	return error;
}

static int is_anchor(const struct dirent *entry)
{
	return entry->d_type != DT_DIR && fnmatch("?*.otf2", entry->d_name, 0) == 0;
}

// A folder stands for the OTF2 archive in it. NULL unless there is exactly one.
static char *find_anchor(const char *folder)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_anchor, NULL);
	char *path = count == 1 ? must_format("%s/%s", folder, entries[0]->d_name) : NULL;
	while (count > 0)
		free(entries[--count]);
	free(entries);
	return path;
}

struct error *formats_read(FILE *file, const char *name, record_handler *handler, void *context, char **warning)
{
	int first = getc(file);
	ungetc(first, file);
	char *anchor = first == EOF && file != stdin ? find_anchor(name) : NULL;
	if (anchor) {
		struct error *error = formats_read_path(anchor, handler, context, warning);
		free(anchor);
		return error;
	}
	if (first == EOF || first == trace_signature[0])
		return trace_read(file, name, handler, context, warning);

	bool is_at_start = ftello(file) == 0;
	struct input *input = formats_open_input(file, name);
	size_t size_bytes = input_peek(input, HEAD_BYTES);
	const struct format *format = NULL;
	for (size_t i = 0; i < COUNT_OF(formats) && !format; i++)
		format = formats[i]->recognises(input->next, size_bytes) ? formats[i] : NULL;

	struct import import;
	import_init(&import, input, handler, context);
	import.is_plain_file = is_at_start && input->size_bytes;
	import.has_path = import.is_plain_file && file != stdin;
	if (format && format->read) {
		import.source.format = format->name;
		format->read(&import);
	} else {
		struct error *error = read_own(&import, file);
		if (error)
			input_fail(input, error);
	}
	if (input->is_cut)
		import_cut_short(&import, "its compression or encoding breaks off");
	struct error *error = input->error;
	input->error = NULL;
	*warning = error || !import.cut_warning ? NULL : must_strdup(import.cut_warning);
	import_deinit(&import);
	input_destroy(input);
	return error;
}

struct error *formats_read_path(const char *path, record_handler *handler, void *context, char **warning)
{
	if (strcmp(path, "-") == 0)
		return formats_read(stdin, "standard input", handler, context, warning);
	FILE *file = fopen(path, "rbe");
	if (!file)
		return trace_read_path(path, handler, context, warning); // For its words on why.
	struct error *error = formats_read(file, path, handler, context, warning);
	fclose(file);
	return error;
}
