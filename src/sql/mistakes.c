// Turns SQLite's errors into ours: where in the query, and what could stand there instead.
#include "analysis/needs.h"
#include "base/memory.h"
#include "base/nearest.h"
#include "sql/database.h"

#include <ctype.h>
#include <string.h>

const char *database_missing_name(const struct database *database, const char *kind)
{
	const char *message = sqlite3_errmsg(database->sqlite);
	char *start = must_format("no such %s: ", kind);
	const char *name = strncmp(message, start, strlen(start)) == 0 ? message + strlen(start) : NULL;
	free(start);
	return name && strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
}

static bool is_in_word(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_';
}

static const char *find_word(const char *query, const char *word)
{
	for (const char *at = query; *word && (at = strcasestr(at, word)); at++)
		if ((at == query || !is_in_word(at[-1])) && !is_in_word(at[strlen(word)]))
			return at;
	return NULL;
}

// The caller frees it.
static char *position_text(const char *query, const char *at)
{
	size_t line = 1;
	size_t column = 1;
	for (; query < at; query++) {
		line += *query == '\n';
		column = *query == '\n' ? 1 : column + ((*query & 0xc0) != 0x80);
	}
	return line > 1 || strchr(at, '\n') ? must_format("line %zu, character %zu", line, column)
					    : must_format("character %zu", column);
}

static struct error *error_at(const char *query, const char *at, const char *message)
{
	if (!at)
		return error_as_usage(error_create("%s", message));
	char *position = position_text(query, at);
	struct error *error = error_create("%s, at %s of the query", message, position);
	free(position);
	return error_as_usage(error);
}

static void list_tables(const struct database *database, sqlite3_str *text, struct nearest *nearest)
{
	sqlite3_str_appendall(text, "the tables are");
	vec_each(source, &database->sources) {
		sqlite3_str_appendf(text, "%s %s", source == database->sources.items ? "" : ",", (*source)->name);
		nearest_offer(nearest, (*source)->name);
	}
	for (const struct analysis *analysis = analyses; analysis->name; analysis++) {
		bool is_listed = false;
		vec_each(computed, &database->analyses)
			is_listed |= *computed == analysis;
		if (!is_listed && needs_are_met(answers_model(database->answers), analysis->name))
			sqlite3_str_appendf(text, ", %s_*", analysis->name);
	}
}

static void list_columns(const struct database *database, const char *query, sqlite3_str *text, struct nearest *nearest)
{
	vec_each(source, &database->sources) {
		if (!find_word(query, (*source)->name))
			continue;
		sqlite3_str_appendf(text, "%s%s has", sqlite3_str_length(text) ? "; " : "", (*source)->name);
		for (const char *const *column = (*source)->columns; *column; column++) {
			sqlite3_str_appendf(text, "%s %s", column == (*source)->columns ? "" : ",", *column);
			nearest_offer(nearest, *column);
		}
	}
	if (!sqlite3_str_length(text))
		list_tables(database, text, &(struct nearest){ .typed = "" });
}

static const char *error_place(const struct database *database, const char *query, const char *name)
{
#if SQLITE_VERSION_NUMBER >= 3038000
	int offset = sqlite3_error_offset(database->sqlite);
	if (offset >= 0 && (size_t)offset <= strlen(query))
		return query + offset;
#endif
	if (strcmp(sqlite3_errmsg(database->sqlite), "incomplete input") == 0)
		return query + strlen(query);
	return name ? find_word(query, name) : NULL;
}

struct error *mistake_of_writing(void)
{
	return error_as_usage(
		error_with_remedy(error_create("a query can only read: it cannot write, attach, load or set anything"),
				  "use SELECT or WITH, and --csv or --json to keep the result"));
}

struct error *mistake_of_excess(const char *query, const char *excess)
{
	return error_with_remedy(error_at(query, excess + strspn(excess, " \t\r\n"), "a second statement starts"),
				 "run one at a time, or join them with WITH or UNION ALL");
}

// For a table that another tool's file cannot fill.
static struct error *refusal_of(const struct model *model, const char *table)
{
	for (const struct source *source = model_sources; source->name; source++)
		if (strcasecmp(source->name, table) == 0)
			return source_check(source, model);
	size_t length = strcspn(table, "_");
	for (const struct analysis *analysis = analyses; analysis->name; analysis++)
		if (strlen(analysis->name) == length && strncasecmp(analysis->name, table, length) == 0)
			return needs_check(model, analysis->name);
	return NULL;
}

struct error *mistake_explain(const struct database *database, const char *query)
{
	const char *message = sqlite3_errmsg(database->sqlite);
	if (database->was_denied || strstr(message, "may not be"))
		return mistake_of_writing();
	const char *table = database_missing_name(database, "table");
	struct error *refusal = table ? refusal_of(answers_model(database->answers), table) : NULL;
	if (refusal)
		return refusal;
	const char *column = database_missing_name(database, "column");
	const char *function = database_missing_name(database, "function");
	struct nearest nearest = { .typed = table ? table : column ? column : function };
	struct error *error = error_at(query, error_place(database, query, nearest.typed), message);
	sqlite3_str *text = sqlite3_str_new(NULL);
	if (table)
		list_tables(database, text, &nearest);
	else if (function)
		sqlite3_str_appendall(text, "there are SQLite's own functions, and " FUNCTION_NAMES);
	else
		list_columns(database, query, text, column ? &nearest : &(struct nearest){ .typed = "" });
	char *names = sqlite3_str_finish(text);
	if (nearest.name)
		error_with_remedy(error, "did you mean %s? (%s)", nearest.name, names);
	else
		error_with_remedy(error, "%s", names);
	sqlite3_free(names);
	return error;
}
