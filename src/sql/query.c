#include "analysis/needs.h"
#include "analysis/warnings.h"
#include "base/memory.h"
#include "sql/database.h"

#include <string.h>

enum {
	MAX_QUERY_BYTES = 1 << 20,
	MAX_VALUE_BYTES = 64 << 20,
	STEPS_BETWEEN_CHECKS = 1000
};

static int authorize(void *context, int action, const char *first, const char *second, const char *schema,
		     const char *trigger)
{
	(void)schema, (void)trigger;
	if (action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE)
		return SQLITE_OK;
	if (action == SQLITE_FUNCTION && strcasecmp(second, "load_extension") != 0 &&
	    strcasecmp(second, "fts3_tokenizer") != 0)
		return SQLITE_OK;
	// Declaring a virtual table asks for this, though it writes nothing. A statement that would is refused later.
	if (action == SQLITE_UPDATE && strcmp(first, "sqlite_master") == 0)
		return SQLITE_OK;
	((struct database *)context)->was_denied = true;
	return SQLITE_DENY;
}

static int check_cancelled(void *flag)
{
	return atomic_load((const atomic_bool *)flag);
}

static void add_source(struct database *database, const struct source *source)
{
	source_register(database->sqlite, source, database->answers);
	vec_push(&database->sources, source);
}

static struct error *database_init(struct database *database, struct answers *answers, const atomic_bool *is_cancelled)
{
	*database = (struct database){ .answers = answers };
	int status = sqlite3_open_v2(":memory:", &database->sqlite, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
	if (status != SQLITE_OK)
		return error_create("cannot start SQLite: %s", sqlite3_errstr(status));
	sqlite3 *sqlite = database->sqlite;
	sqlite3_db_config(sqlite, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	// Otherwise a misspelt name in double quotes would quietly be a text.
	sqlite3_db_config(sqlite, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
	sqlite3_limit(sqlite, SQLITE_LIMIT_ATTACHED, 0);
	sqlite3_limit(sqlite, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
	sqlite3_set_authorizer(sqlite, authorize, database);
	if (is_cancelled)
		sqlite3_progress_handler(sqlite, STEPS_BETWEEN_CHECKS, check_cancelled, (void *)is_cancelled);
	functions_register(sqlite, answers_model(answers));
	for (const struct source *source = model_sources; source->name; source++)
		if (source_is_offered(source, answers_model(answers)))
			add_source(database, source);
	return NULL;
}

static void database_deinit(struct database *database)
{
	sqlite3_close(database->sqlite);
	answer_sources_deinit(&database->computed);
	vec_deinit(&database->sources);
	vec_deinit(&database->analyses);
}

// Adds the tables of the analysis that a missing table's name starts with. False if that gives nothing new.
static bool add_analysis(struct database *database, const char *table)
{
	char *prefix = must_format("%.*s", (int)strcspn(table, "_"), table);
	const struct analysis *analysis = analyses;
	while (analysis->name && strcasecmp(analysis->name, prefix) != 0)
		analysis++;
	free(prefix);
	bool is_new = analysis->name && needs_are_met(answers_model(database->answers), analysis->name);
	vec_each(added, &database->analyses)
		is_new &= *added != analysis;
	if (!is_new)
		return false;
	vec_push(&database->analyses, analysis);
	size_t first = database->computed.sources.count;
	answer_sources_add(&database->computed, database->answers, analysis);
	for (; first < database->computed.sources.count; first++)
		add_source(database, database->computed.sources.items[first]);
	return true;
}

static struct error *prepare(struct database *database, const char *query, sqlite3_stmt **statement)
{
	if (strlen(query) > MAX_QUERY_BYTES)
		return error_as_usage(error_create("a query can be at most 1 MiB long"));
	const char *rest = NULL;
	while (sqlite3_prepare_v2(database->sqlite, query, -1, statement, &rest) != SQLITE_OK) {
		const char *table = database_missing_name(database, "table");
		if (database->was_denied || !table || !add_analysis(database, table))
			return mistake_explain(database, query);
	}
	if (!*statement)
		return error_as_usage(
			error_with_remedy(error_create("the query is empty"), "try: select * from threads"));
	if (!sqlite3_stmt_readonly(*statement) || !sqlite3_column_count(*statement))
		return mistake_of_writing();
	sqlite3_stmt *second = NULL;
	bool has_more = sqlite3_prepare_v2(database->sqlite, rest, -1, &second, NULL) != SQLITE_OK || second;
	sqlite3_finalize(second);
	return has_more ? mistake_of_excess(query, rest) : NULL;
}

static struct cell read_cell(sqlite3_stmt *statement, int column, size_t *size_bytes)
{
	*size_bytes += sizeof(struct cell);
	switch (sqlite3_column_type(statement, column)) {
	case SQLITE_NULL:
		return cell_absent();
	case SQLITE_INTEGER:
		return cell_integer(sqlite3_column_int64(statement, column));
	case SQLITE_FLOAT:
		return cell_real(sqlite3_column_double(statement, column));
	default: {
		const char *text = (const char *)sqlite3_column_text(statement, column);
		*size_bytes += (size_t)sqlite3_column_bytes(statement, column);
		return cell_text(text);
	}
	}
}

static struct table *add_empty_rows(sqlite3_stmt *statement, struct answer *answer)
{
	VEC(struct column) columns = { 0 };
	for (int i = 0; i < sqlite3_column_count(statement); i++) {
		const char *name = sqlite3_column_name(statement, i);
		vec_push(&columns, (struct column){ name, name, UNIT_ANY });
	}
	struct table *table = answer_add_table(answer, "rows", columns.items, columns.count);
	vec_deinit(&columns);
	return table;
}

static struct error *collect(struct database *database, sqlite3_stmt *statement, struct query_limits limits,
			     struct answer *answer)
{
	struct table *table = add_empty_rows(statement, answer);
	struct cell *cells = must_calloc(table->column_count, sizeof *cells);
	size_t size_bytes = 0;
	int status;
	while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
		for (size_t i = 0; i < table->column_count; i++)
			cells[i] = read_cell(statement, (int)i, &size_bytes);
		if ((limits.max_rows && table->row_count == limits.max_rows) ||
		    (limits.max_bytes && size_bytes > limits.max_bytes))
			break;
		table_add_row(table, cells);
	}
	free(cells);
	if (status == SQLITE_ROW)
		answer_set(answer, "is_truncated", UNIT_FLAG, cell_integer(true));
	else if (database->was_denied)
		return mistake_of_writing();
	else if (status != SQLITE_DONE)
		return error_create("the query failed: %s", sqlite3_errmsg(database->sqlite));
	return NULL;
}

struct error *query_answer(struct answers *answers, const char *query, struct query_limits limits,
			   struct answer *answer)
{
	struct database database;
	sqlite3_stmt *statement = NULL;
	struct error *error = database_init(&database, answers, limits.is_cancelled);
	if (!error)
		error = prepare(&database, query, &statement);
	if (!error)
		error = collect(&database, statement, limits, answer);
	if (error && limits.is_cancelled && atomic_load(limits.is_cancelled)) {
		error_destroy(error);
		error = error_create("the query was cancelled");
	}
	warn_of_model(answer, answers_model(answers));
	vec_each(analysis, &database.analyses)
		vec_each(warning, &answers_get(answers, *analysis)->warnings)
			answer_warn(answer, "%s", *warning);
	sqlite3_finalize(statement);
	database_deinit(&database);
	return error;
}

static void describe(struct table *table, const struct source *source)
{
	sqlite3_str *text = sqlite3_str_new(NULL);
	for (const char *const *column = source->columns; *column; column++)
		sqlite3_str_appendf(text, "%s%s", column == source->columns ? "" : ", ", *column);
	char *columns = sqlite3_str_finish(text);
	TABLE_ROW(table, cell_text(source->name), cell_text(columns), cell_text(source->summary));
	sqlite3_free(columns);
}

void query_schema_answer(struct answers *answers, bool with_analyses, struct answer *answer)
{
	static const struct column columns[] = { { "name", "Table", UNIT_TEXT },
						 { "columns", "Columns", UNIT_TEXT },
						 { "summary", "Holds", UNIT_TEXT } };
	struct table *table = answer_add_table(answer, "tables", columns, COUNT_OF(columns));
	for (const struct source *source = model_sources; source->name; source++)
		if (source_is_offered(source, answers_model(answers)))
			describe(table, source);
	struct answer_sources computed = { 0 };
	for (const struct analysis *analysis = analyses; analysis->name; analysis++) {
		if (!needs_are_met(answers_model(answers), analysis->name))
			continue;
		if (with_analyses)
			answer_sources_add(&computed, answers, analysis);
		else
			TABLE_ROW(table, cell_text(string_set_format(&computed.texts, "%s_*", analysis->name)),
				  cell_absent(), cell_text(analysis->summary));
	}
	vec_each(source, &computed.sources)
		describe(table, *source);
	answer_sources_deinit(&computed);
}

void query_answer_as_arrays(struct answer *answer)
{
	struct table *rows = answer_table(answer, "rows");
	struct table *names = answer_add_table(answer, "columns", &(struct column){ "", "Column", UNIT_TEXT }, 1);
	for (size_t i = 0; i < rows->column_count; i++)
		TABLE_ROW(names, cell_text(rows->columns[i].key));
	rows->has_array_rows = true;
}
