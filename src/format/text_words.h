// Cuts a line of the text form into words, and reads the values that need no context.
#pragma once

#include "base/error.h"
#include "format/shapes.h"

// `value`, `key=value`, `"value"` or `key="value"`.
struct word {
	const char *key; // NULL if there is none.
	char *value;     // NULL at the end of the line, or at a comment.
	bool is_quoted;
};

// Takes the next word from `*line`, which it changes in place.
struct error *word_take(char **line, struct word *word);

// Whether the text is the type's letter and then digits, as in "t12". A number too large to hold gives UINT64_MAX.
bool reference_parse(enum field_type type, const char *text, uint64_t *number);

// For every type but the references that have definitions. A text's word points into `text`.
struct error *value_parse(enum field_type type, const char *text, uint64_t *word);
