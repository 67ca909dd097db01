// Gives the modules, frames, stacks and objects of a text trace their ids. The text may number them in any order and
// with gaps, or name them in shorthand, whose definitions are made here on first use.
#pragma once

#include "base/string_set.h"
#include "format/reader.h"
#include "format/text_words.h"

// All zeros but for the handler and its context.
struct text_references {
	record_handler *handler; // Gets the definitions that shorthand stands for.
	void *context;
	struct error *handler_error; // After one, the handler is not called again. The owner takes it.

	uint64_t defined[FIELD_TYPE_COUNT]; // The last id given out.
	struct map by_number;               // (type, number in the text) to id.
	struct string_set names;
	struct map by_name;   // ((type, module or kind of object), index in `names`) to id.
	struct map functions; // (module, index in `names`) to the function's number.
	struct map stacks;    // ((caller, frame), cut) to id.
	u32_vec object_kinds; // By id.
};

void text_references_deinit(struct text_references *references);

// The id that a field's value refers to.
struct error *text_references_use(struct text_references *references, const struct field *field, struct word word,
				  uint64_t *id);

// Sets the id of a definition whose other fields are read.
struct error *text_references_define(struct text_references *references, struct word id, struct record *record);
