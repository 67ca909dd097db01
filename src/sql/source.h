// Something that SQL can read as a table, a row at a time and in place.
#pragma once

#include "analysis/registry.h"
#include "base/error.h"

#include <sqlite3.h>

struct source;

struct row {
	const struct source *source;
	const struct model *model;
	struct answers *answers;
	const struct thread *thread; // For a source that is by thread.
	size_t index;
};

struct source {
	const char *name, *summary;
	const char *const *columns; // Up to a NULL.
	// Each thread has a list of its own, and the first column is the thread's number.
	bool is_by_thread;
	// A bit for each column of integers that never decrease along a list. Conditions on these are found by halving.
	uint32_t ordered;
	size_t first; // The index at which each list starts.
	size_t (*count)(const struct row *row);
	// Returns false for an entry that is no row of this table; the ordered columns must be filled even so.
	bool (*fill)(const struct row *row, struct cell *cells);
	bool (*applies)(const struct model *model); // NULL for a table that any model may have.
};

// virtual_table.c. Makes it a table of the database; it must last until that is closed.
void source_register(sqlite3 *database, const struct source *source, struct answers *answers);

// model_sources.c. Up to one without a name.
extern const struct source model_sources[];
// Whether the model has what that table is made from; and, if not, an error that says what it lacks.
bool source_is_offered(const struct source *source, const struct model *model);
struct error *source_check(const struct source *source, const struct model *model);

// functions.c
void functions_register(sqlite3 *database, const struct model *model);
#define FUNCTION_NAMES "stack_text, stack_has, duration, percentile"

// answer_sources.c. The tables of analyses. All zeros is an empty list.
struct answer_sources {
	VEC(struct source *) sources;
	struct string_set texts;
};

// Computes the analysis if need be, and appends a source for its figures, each table, and each list inside a table.
void answer_sources_add(struct answer_sources *list, struct answers *answers, const struct analysis *analysis);
void answer_sources_deinit(struct answer_sources *list);
