// A SQLite database with every table of `taut sql`.
#include "analysis/needs.h"
#include "export/export.h"
#include "sql/source.h"

static bool run(sqlite3 *database, char *statement)
{
	bool is_done = sqlite3_exec(database, statement, NULL, NULL, NULL) == SQLITE_OK;
	sqlite3_free(statement);
	return is_done;
}

static bool copy_table(sqlite3 *database, const struct source *source, struct answers *answers)
{
	source_register(database, source, answers);
	return run(database,
		   sqlite3_mprintf("create table main.\"%w\" as select * from \"%w\"", source->name, source->name));
}

static bool copy_warnings(sqlite3 *database, const struct answer *answer)
{
	bool is_done = true;
	vec_each(warning, &answer->warnings)
		is_done = is_done &&
			  run(database, sqlite3_mprintf("insert or ignore into warnings values (%Q)", *warning));
	return is_done;
}

static struct error *write_sqlite(const struct export_job *job, const char *path)
{
	sqlite3 *database = NULL;
	struct answer_sources computed = { 0 };
	char *plain_path = sqlite3_mprintf("%s%s", *path == '/' ? "" : "./", path); // Not a URI.
	// The file is new, and is thrown away if anything fails.
	bool is_done = sqlite3_open_v2(plain_path, &database, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
		       run(database, sqlite3_mprintf("pragma journal_mode = off; pragma synchronous = off; begin; "
						     "create table warnings (text text unique)"));
	for (const struct source *source = model_sources; is_done && source->name; source++)
		is_done = !source_is_offered(source, job->model) || copy_table(database, source, job->answers);
	for (const struct analysis *analysis = analyses; is_done && analysis->name; analysis++) {
		if (!needs_are_met(job->model, analysis->name))
			continue;
		answer_sources_add(&computed, job->answers, analysis);
		is_done = copy_warnings(database, answers_get(job->answers, analysis));
	}
	vec_each(source, &computed.sources)
		is_done = is_done && copy_table(database, *source, job->answers);
	struct error *error = NULL;
	if (!is_done || !run(database, sqlite3_mprintf("commit")))
		error = error_with_remedy(error_create("cannot write the database: %s", sqlite3_errmsg(database)),
					  "name another file with -o");
	sqlite3_close(database);
	sqlite3_free(plain_path);
	answer_sources_deinit(&computed);
	return error;
}

const struct export_format sqlite_export = { "sqlite", EXPORT_FILE, .write_at = write_sqlite };
