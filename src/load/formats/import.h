// What the reader of a format works with: its input, its failure, and the records that it hands on.
#pragma once

#include "base/string_set.h"
#include "load/formats/formats.h"
#include "load/formats/input.h"

enum {
	IMPORT_MAX_DEPTH = 10000, // Of a stack, and of slices within slices.
	IMPORT_MAX_THREADS = 1 << 20
};

struct import {
	struct input *input;
	bool is_plain_file; // A regular one, not packed.
	bool has_path;      // And the input's name is its path.
	struct record_source source;
	char *cut_warning;

	record_handler *handler;
	void *context;
	struct string_set texts;
	struct map modules, frames, stacks, objects;
	u32_vec depths; // By stack.
};

void import_init(struct import *import, struct input *input, record_handler *handler, void *context);
void import_deinit(struct import *import);

// After a failure the input yields nothing and records go nowhere, so a reader need not check at each step.
static inline bool import_has_failed(const struct import *import)
{
	return import->input->error;
}

// The message is "FILE:LINE: CAUSE; REMEDY", or without the line if that is 0.
void import_fail(struct import *import, uint64_t line, const char *remedy, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
void import_warn(struct import *import, const char *format, ...) __attribute__((format(printf, 2, 3)));
// "FILE seems cut short: ...". Only the first counts.
void import_cut_short(struct import *import, const char *format, ...) __attribute__((format(printf, 2, 3)));

// The record must keep the promises of format/reader.h.
void import_put(struct import *import, struct record record);
// Hands on `source`, which must come before any record with a time.
void import_put_source(struct import *import);

// A place in the code. Only the function is needed.
struct import_place {
	const char *function, *module, *file;
	uint64_t line;
};

// These define a thing when it is first asked for, and return its number.
uint32_t import_frame(struct import *import, struct import_place place);
uint32_t import_stack(struct import *import, uint32_t caller, uint32_t frame);
uint32_t import_label(struct import *import, const char *name);
uint32_t import_routine(struct import *import, const char *name);

// A decimal number, perhaps signed or with an exponent, times ten to the power of `shift` and rounded. It is exact
// where a double would not be. False if the text is anything else, or the result is 2^62 or more from zero.
bool decimal_parse(const char *text, size_t size_bytes, int shift, int64_t *value);
