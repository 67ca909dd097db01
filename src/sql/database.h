// The connection that one query runs on, which query.c and mistakes.c share.
#pragma once

#include "sql/query.h"
#include "sql/source.h"

struct database {
	sqlite3 *sqlite;
	struct answers *answers;
	struct answer_sources computed;
	VEC(const struct source *) sources; // The model's, then those of the analyses in `computed`.
	VEC(const struct analysis *) analyses;
	bool was_denied;
};

// The name in SQLite's last message, if that says that there is no such `kind` of thing; else NULL.
const char *database_missing_name(const struct database *database, const char *kind);

// mistakes.c. Explains SQLite's last error, or why the statement may not run.
struct error *mistake_explain(const struct database *database, const char *query);
struct error *mistake_of_writing(void);
// For the place in the query where a second statement starts.
struct error *mistake_of_excess(const char *query, const char *excess);
