#include "load/formats/input.h"

#include "base/memory.h"
#include "base/progress.h"
#include "base/vec.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum {
	CHUNK_BYTES = 128 << 10,
	// Past the first of these, a file may unpack to the second times its size. Real ones stay under a third of
	// that.
	FREE_UNPACKED_BYTES = 128 << 20,
	MAX_UNPACKED_RATIO = 200
};

static struct input *create(struct input fields)
{
	struct input *input = must_calloc(1, sizeof *input);
	*input = fields;
	input->next = input->end = input->buffer = must_calloc(1, 1);
	return input;
}

void input_destroy(struct input *input)
{
	if (!input)
		return;
	if (input->close)
		input->close(input->state);
	input_destroy(input->beneath);
	error_destroy(input->error);
	free(input->buffer);
	free(input);
}

void input_fail(struct input *input, struct error *error)
{
	if (input->error)
		error_destroy(error);
	else
		input->error = error;
	input->has_ended = true;
	input->next = input->end;
}

bool input_more(struct input *input)
{
	if (input->has_ended)
		return false;
	size_t kept_bytes = (size_t)(input->end - input->next);
	input->passed_bytes = input_offset(input);
	memmove(input->buffer, input->next, kept_bytes);
	if (kept_bytes + CHUNK_BYTES > input->capacity_bytes) {
		input->capacity_bytes = 2 * kept_bytes + CHUNK_BYTES;
		input->buffer = must_realloc(input->buffer, input->capacity_bytes + 1, 1);
	}
	input->next = input->buffer;
	input->end = input->buffer + kept_bytes;
	size_t read_bytes = input->read(input, input->end, input->capacity_bytes - kept_bytes);
	if (input->beneath && input->beneath->error) {
		input_fail(input, input->beneath->error);
		input->beneath->error = NULL;
	}
	input->is_cut |= input->beneath && input->beneath->is_cut;
	input->end += input->error ? 0 : read_bytes;
	*input->end = '\0';
	input->has_ended |= !read_bytes;
	return !input->has_ended;
}

size_t input_peek(struct input *input, size_t size_bytes)
{
	while ((size_t)(input->end - input->next) < size_bytes && input_more(input))
		continue;
	return (size_t)(input->end - input->next);
}

char *input_line(struct input *input)
{
	size_t length = strcspn(input->next, "\r\n");
	// The byte after a CR must be at hand too.
	while (input->next + length + 1 >= input->end && length <= INPUT_MAX_LINE_BYTES && input_more(input))
		length += strcspn(input->next + length, "\r\n");
	if (input->next == input->end)
		return NULL;
	char *line = input->next;
	char *end = line + length;
	input->line++;
	if (length > INPUT_MAX_LINE_BYTES)
		input_fail(input, error_with_remedy(error_create("%s:%" PRIu64 ": the line is longer than %d MiB",
								 input->name, input->line, INPUT_MAX_LINE_BYTES >> 20),
						    "put each entry on a line of its own"));
	else if (!*end && end < input->end)
		input_fail(input, error_with_remedy(error_create("%s:%" PRIu64 ": the line holds a zero byte",
								 input->name, input->line),
						    "save the file as UTF-8"));
	if (input->error)
		return NULL;
	input->lacks_line_end = end == input->end;
	input->next = end + !input->lacks_line_end + (*end == '\r' && end[1] == '\n');
	*end = '\0';
	return line;
}

static size_t read_file(struct input *input, char *into, size_t room_bytes)
{
	size_t read_bytes = fread(into, 1, room_bytes, input->state);
	if (ferror((FILE *)input->state))
		input_fail(input, error_from_errno(errno, "cannot read %s", input->name));
	if (input->size_bytes)
		progress_announce("Reading the trace", (double)input->passed_bytes / (double)input->size_bytes);
	return read_bytes;
}

struct input *input_create(FILE *file, const char *name)
{
	struct stat status;
	bool is_regular = fileno(file) >= 0 && fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode);
	return create((struct input){
		.name = name, .read = read_file, .state = file, .size_bytes = is_regular ? status.st_size : 0 });
}

struct gunzipping {
	z_stream stream;
	uint64_t unpacked_bytes;
	bool is_between_members; // Files that were joined with cat have several.
};

static size_t read_gunzipped(struct input *input, char *into, size_t room_bytes)
{
	struct gunzipping *state = input->state;
	struct input *packed = input->beneath;
	z_stream *stream = &state->stream;
	stream->next_out = (Bytef *)into;
	stream->avail_out = (uInt)MIN(room_bytes, CHUNK_BYTES);
	while ((char *)stream->next_out == into && !input->error) {
		stream->avail_in = (uInt)input_peek(packed, 1);
		stream->next_in = (Bytef *)packed->next;
		if (state->is_between_members && *packed->next != 0x1f)
			break;
		int status = inflate(stream, Z_NO_FLUSH);
		packed->next = (char *)stream->next_in;
		state->is_between_members = status == Z_STREAM_END && inflateReset(stream) == Z_OK;
		if (status == Z_BUF_ERROR) {
			input->is_cut = true;
			break;
		}
		if (status != Z_OK && status != Z_STREAM_END)
			input_fail(input,
				   error_with_remedy(error_create("%s, near byte %" PRIu64 ": damaged gzip data (%s)",
								  input->name, input_offset(packed),
								  stream->msg ? stream->msg : zError(status)),
						     "copy the file again"));
	}
	size_t read_bytes = (size_t)((char *)stream->next_out - into);
	state->unpacked_bytes += read_bytes;
	if (state->unpacked_bytes > FREE_UNPACKED_BYTES + MAX_UNPACKED_RATIO * input_offset(packed))
		input_fail(input, error_with_remedy(error_create("%s, by byte %" PRIu64
								 ", unpacks to more than %d times its size",
								 input->name, input_offset(packed), MAX_UNPACKED_RATIO),
						    "if that is intended, unpack it first with gunzip"));
	return read_bytes;
}

static void close_gunzipping(void *state)
{
	inflateEnd(&((struct gunzipping *)state)->stream);
	free(state);
}

struct input *input_create_gunzipping(struct input *beneath)
{
	struct gunzipping *state = must_calloc(1, sizeof *state);
	struct input *input = create((struct input){ .name = beneath->name,
						     .read = read_gunzipped,
						     .close = close_gunzipping,
						     .state = state,
						     .beneath = beneath });
	if (inflateInit2(&state->stream, 16 + MAX_WBITS) != Z_OK)
		input_fail(input, error_create("cannot start zlib to unpack %s", input->name));
	return input;
}

static size_t read_utf16(struct input *input, char *into, size_t room_bytes)
{
	struct input *wide = input->beneath;
	size_t left_bytes = input_peek(wide, 8); // The mark and a character of two halves.
	char *out = into;
	bool has_failed = iconv(input->state, &wide->next, &left_bytes, &out, &room_bytes) == (size_t)-1;
	if (has_failed && errno == EILSEQ)
		input_fail(input, error_with_remedy(error_create("%s, at byte %" PRIu64 ": not valid UTF-16",
								 input->name, input_offset(wide)),
						    "save the file as UTF-8"));
	input->is_cut |= has_failed && out == into;
	return (size_t)(out - into);
}

static void close_utf16(void *state)
{
	iconv_close(state);
}

struct input *input_create_from_utf16(struct input *beneath)
{
	struct input *input = create((struct input){ .name = beneath->name,
						     .read = read_utf16,
						     .state = iconv_open("UTF-8", "UTF-16"),
						     .beneath = beneath });
	if ((intptr_t)input->state == -1)
		input_fail(input,
			   error_with_remedy(error_create("%s is UTF-16 text", input->name), "save it as UTF-8"));
	else
		input->close = close_utf16;
	return input;
}

static ssize_t read_cookie(void *cookie, char *into, size_t room_bytes)
{
	struct input *input = cookie;
	size_t read_bytes = input_peek(input, 1);
	read_bytes = MIN(read_bytes, room_bytes);
	memcpy(into, input->next, read_bytes);
	input->next += read_bytes;
	return (ssize_t)read_bytes;
}

FILE *input_as_file(struct input *input)
{
	return fopencookie(input, "r", (cookie_io_functions_t){ .read = read_cookie });
}
