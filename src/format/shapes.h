// The lists of records.h as data, for code that treats every kind of record alike.
#pragma once

#include "format/records.h"

#include <stdbool.h>
#include <stddef.h>

enum field_type {
	FIELD_NUMBER,
	FIELD_DURATION,
	FIELD_REAL,
	FIELD_TEXT,
	FIELD_FLAG,
	FIELD_ADDRESS,
	FIELD_THREAD,
	FIELD_OBJECT,
	FIELD_MODULE,
	FIELD_FRAME,
	FIELD_STACK,
	FIELD_SAMPLER,
	FIELD_OBJECT_KIND,
	FIELD_CALL,
	FIELD_STATUS,
	FIELD_HINT,
	FIELD_NAMING,
	FIELD_PATTERN,
	FIELD_ACT,
	FIELD_ROLE,
	FIELD_SORT,
	FIELD_PRESENCE,
	FIELD_TASK_KIND,
	FIELD_SYNC,
	FIELD_TIE,
	FIELD_REACH,
	FIELD_TYPE_COUNT
};

struct type_shape {
	const char *name;
	char prefix;               // For a reference, the letter before its number in the text form; else 0.
	const char *const *values; // For an enumeration, its names; else NULL.
	size_t value_count;
};

extern const struct type_shape type_shapes[FIELD_TYPE_COUNT];

// These numbers are on disk.
enum record_scope {
	SCOPE_TRACE,
	SCOPE_TIME,
	SCOPE_THREAD
};

struct field {
	const char *name;
	enum field_type type;
};

struct record_shape {
	const char *name; // NULL for a number that is no kind.
	enum record_scope scope;
	size_t field_count;
	struct field fields[RECORD_MAX_FIELDS];
};

extern const struct record_shape record_shapes[RECORD_KIND_LIMIT];

// Whether the first field is the id that the record defines.
bool shape_is_definition(const struct record_shape *shape);

// Finds a value of an enumeration by name, in any letter case.
bool enumeration_parse(enum field_type type, const char *name, uint64_t *value);

// A TEXT field and its word. NULL counts as empty.
static inline const char *word_as_text(uint64_t word)
{
	return word ? (const char *)(uintptr_t)word : ""; // NOLINT(performance-no-int-to-ptr)
}

static inline uint64_t text_as_word(const char *text)
{
	return (uintptr_t)text;
}
