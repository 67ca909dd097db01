// A stream of bytes through a window, so that a file of any size is read in bounded memory, from a pipe too.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

enum {
	// No line, and no single value that has to be kept, may be longer.
	INPUT_MAX_LINE_BYTES = 4 << 20
};

struct input {
	const char *name;
	char *next, *end;    // The bytes that are at hand. A zero byte follows them.
	uint64_t line;       // The number of the last one that input_line() gave.
	bool has_ended;      // There is nothing beyond `end`.
	bool lacks_line_end; // In that last line.
	bool is_cut;         // Its compression or encoding broke off.
	struct error *error; // The first, after which it yields nothing. Whoever takes it sets this to NULL.

	// Stores at most `room_bytes` and returns their number, which is 0 only at the end.
	size_t (*read)(struct input *input, char *into, size_t room_bytes);
	void (*close)(void *state); // Optional.
	void *state;
	struct input *beneath;
	char *buffer;
	size_t capacity_bytes;
	uint64_t passed_bytes; // Before the buffer.
	int64_t size_bytes;    // Of a regular file; else 0.
};

// The file stays the caller's.
struct input *input_create(FILE *file, const char *name);
// These two take over `beneath`, and give its bytes unpacked, or as UTF-8.
struct input *input_create_gunzipping(struct input *beneath);
struct input *input_create_from_utf16(struct input *beneath);
void input_destroy(struct input *input);

// Brings more bytes to hand, and moves those that are there. False if there are no more.
bool input_more(struct input *input);

// Brings at least this many to hand, as far as there are any, and returns how many are.
size_t input_peek(struct input *input, size_t size_bytes);

static inline uint64_t input_offset(const struct input *input)
{
	return input->passed_bytes + (uint64_t)(input->next - input->buffer);
}

// The next line without its LF, CRLF or CR, which may be changed and lasts until the next call; NULL after the last.
char *input_line(struct input *input);

// Takes over `error`, and ends the input.
void input_fail(struct input *input, struct error *error);

// The rest of the input as a stream, for the caller to close before it destroys the input.
FILE *input_as_file(struct input *input);
