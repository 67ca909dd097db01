// Read-only SQL over a model and the tables of its analyses. The schema is in docs/sql.md.
#pragma once

#include "analysis/registry.h"
#include "base/error.h"

#include <stdatomic.h>

// All zeros sets no limit.
struct query_limits {
	size_t max_rows; // Further rows are left out, as are those past `max_bytes` of cells and text.
	size_t max_bytes;
	// Another thread may set this to end the query with an error. An analysis that has begun is finished first.
	const atomic_bool *is_cancelled;
};

// Runs one statement; any number of threads may do so at once. Adds the table "rows", whose columns are the query's,
// and sets "is_truncated" if a limit left rows out. A wrong query is an error of usage that gives the position and the
// names available.
struct error *query_answer(struct answers *answers, const char *query, struct query_limits limits,
			   struct answer *answer);

// The same for what a query can name: adds "tables", with the "name", "columns" and "summary" of each. The tables of
// analyses are known only once computed; without `with_analyses`, each analysis has one row, such as "report_*".
void query_schema_answer(struct answers *answers, bool with_analyses, struct answer *answer);

// Turns "rows" into the form that `taut sql --json` prints: `columns[]` of names, and `rows[]` of arrays of values.
void query_answer_as_arrays(struct answer *answer);
