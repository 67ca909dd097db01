// Finds functions and lines in the files of a recorded program, whether or not they ran while it was recorded.
#pragma once

#include "model/model.h"
#include "model/names.h"

// ELF addresses in one of the model's modules.
struct extent {
	uint32_t module;
	uint64_t start, end;
	bool is_entry; // A function that was not inlined begins here.
};
typedef VEC(struct extent) extent_vec;

struct wanted {
	const char *name; // A function, or with a `line` the end of a path.
	uint32_t line;
	const bool *stacks; // If it was seen in the recording: where, so that only those modules are searched.

	extent_vec extents;
	enum name_fit fit;
	bool has_met_lines; // Some module that was searched has any.
};

// Each file is read once for all that are wanted. The caller frees their extents.
void search_code(const struct model *model, struct wanted *wanted, size_t count);
