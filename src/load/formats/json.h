// Pulls JSON values from an input as the reader wants them, and steps over the rest without keeping it. yajl buffers
// strings of any length, and only checking a large trace takes it half as long as the whole report takes with this.
//
// At a mistake the import fails, with the line and the byte. After that or the end of the input, `has_stopped` is set
// and every loop ends.
#pragma once

#include "load/formats/import.h"

#include <string.h>

enum {
	JSON_MAX_DEPTH = 512
};

struct json {
	struct import *import;
	struct input *input;
	uint64_t passed_lines;
	VEC(char) unescaped;
	bool has_stopped;
};

// Not ended by a zero byte. It lasts until the next call.
struct json_text {
	const char *start;
	size_t size_bytes;
};

// Start as all zeros for each object or array.
struct json_place {
	char key[16]; // Of an object's member; empty if it is longer than this.
	bool has_begun;
};

void json_init(struct json *json, struct import *import);
void json_deinit(struct json *json);

// The first byte of the next value, or EOF.
int json_peek(struct json *json);

// Go to the value of an object's next member, or to an array's next item, which the caller must then read or skip.
// False after the last. An array may end in a comma.
bool json_next_member(struct json *json, struct json_place *place);
bool json_next_item(struct json *json, struct json_place *place);

// A string's content, or a number or a word as it is written. `null`, an object and an array are empty.
struct json_text json_scalar(struct json *json);
void json_skip(struct json *json);

void json_fail(struct json *json, const char *remedy, const char *format, ...) __attribute__((format(printf, 3, 4)));

#define json_key_is(place, literal) (memcmp((place)->key, literal, sizeof(literal)) == 0)
