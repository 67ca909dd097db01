#include "sql/where.h"

#include "base/memory.h"
#include "base/nearest.h"

#include <ctype.h>
#include <sqlite3.h>
#include <string.h>

#define PREFIX "SELECT 1 WHERE "
#define FUNCTION_NAME "threads"

enum {
	MAX_TEXT_BYTES = 100 * 1000, // Of the expression, and of any value in it.
	MAX_LISTED = 8,
};

struct where {
	const struct model *model;
	const char *expression;
	struct string_set names; // In the order of `terms`.
	VEC(struct frames_term) terms;
	sqlite3 *database;
	sqlite3_stmt *statement;
	int selects;
	const uint32_t *counts;
};

// ", 'region:a', 'region:b'", for the first few of the trace's regions or locks.
static const char *list_families(struct where *where, struct string_set *texts, bool of_locks)
{
	const struct model *model = where->model;
	struct map listed = { 0 };
	const char *list = "";
	vec_each(context, &model->contexts) {
		const struct object *object = &model->objects.items[context->object];
		if (!context->object || object_is_lock(object) != of_locks || map_get(&listed, context->object, 0))
			continue;
		if (map_number(&listed, context->object, 0) > (of_locks ? MAX_LISTED / 2 : MAX_LISTED))
			break;
		list = string_set_format(texts, "%s, '%s:%s'", list, of_locks ? "lock" : "region", object->name);
	}
	map_deinit(&listed);
	return list;
}

// Takes over `cause`, and says where in the expression it lies and which names there are.
static struct error *error_at(struct where *where, size_t offset_bytes, struct error *cause)
{
	size_t position = 1;
	for (size_t i = 0; i < offset_bytes && where->expression[i]; i++)
		position += (where->expression[i] & 0xc0) != 0x80;
	struct string_set texts = { 0 };
	struct error *error = error_create("at position %zu of the expression: %s", position, cause->message);
	error_with_remedy(error,
			  "%s%sthreads(X) takes 'running', 'runnable', 'waiting'%s%s, or any other target, such as "
			  "'function:NAME' or 'thread:NAME'",
			  cause->remedy ? cause->remedy : "", cause->remedy ? "; " : "",
			  list_families(where, &texts, false), list_families(where, &texts, true));
	string_set_deinit(&texts);
	error_destroy(cause);
	return error_as_usage(error);
}

// Reads the quoted text at `*at`, in which a doubled quote is one, and moves past it. The caller frees it.
static char *read_quoted(const char **at)
{
	char quote = *(*at)++;
	VEC(char) text = { 0 };
	for (; **at && (**at != quote || (*at)[1] == quote); ++*at) {
		*at += **at == quote;
		vec_push(&text, **at);
	}
	*at += **at != '\0';
	vec_push(&text, '\0');
	return text.items;
}

// People leave out "region:", and mistype states.
static struct error *with_guess(const struct model *model, struct error *error, const char *name)
{
	struct nearest nearest = { .typed = name };
	for (enum state state = 0; state < STATE_COUNT; state++)
		nearest_offer(&nearest, state_name(state));
	if (nearest.name)
		error_with_remedy(error, "did you mean '%s'?", nearest.name);
	vec_each(context, &model->contexts) {
		const struct object *object = &model->objects.items[context->object];
		if (context->object && !strcmp(object->name, name))
			error_with_remedy(error, "did you mean '%s:%s'?", object_is_lock(object) ? "lock" : "region",
					  name);
	}
	return error;
}

static struct error *add_term(struct where *where, const char *name)
{
	if (string_set_index(&where->names, name) < where->terms.count)
		return NULL;
	if (where->terms.count == FRAMES_MAX_TERMS)
		return error_create("it names more than %d states and targets", FRAMES_MAX_TERMS);
	struct frames_term term;
	struct error *error = frames_term_init(&term, where->model, name);
	if (!error)
		vec_push(&where->terms, term);
	return error ? with_guess(where->model, error, name) : NULL;
}

static const char *skip_spaces(const char *at)
{
	while (isspace((unsigned char)*at))
		at++;
	return at;
}

// Reads the argument of the call whose parenthesis is at `*at`. After an error, `*at` is at the argument.
static struct error *read_call(struct where *where, const char **at)
{
	const char *end = *at = skip_spaces(*at + 1);
	char *name = *end == '\'' || *end == '"' ? read_quoted(&end) : NULL;
	struct error *error =
		name && *skip_spaces(end) == ')'
			? add_term(where, name)
			: error_create("threads() needs one name in straight quotes, as in threads('running')");
	free(name);
	*at = error ? *at : end;
	return error;
}

// The names must be known before the frames are cut, and SQLite would show only those that an evaluation reaches.
static struct error *find_terms(struct where *where)
{
	const size_t name_bytes = strlen(FUNCTION_NAME);
	struct error *error = NULL;
	const char *at = where->expression;
	while (*at && !error) {
		if (*at == '\'' || *at == '"') {
			free(read_quoted(&at));
		} else if (!strncmp(at, "--", 2)) {
			at = strchrnul(at, '\n');
		} else if (!strncmp(at, "/*", 2)) {
			at = strstr(at + 2, "*/") ?: strchrnul(at, '\0');
		} else if (!strncmp(at, "||", 2) || !strncmp(at, "&&", 2)) {
			// To SQL, "||" joins texts, and would give a wrong answer without a word.
			error = error_with_remedy(error_create("'%.2s' is not logic in SQL", at), "write %s",
						  *at == '|' ? "or" : "and");
		} else if (!strncasecmp(at, FUNCTION_NAME, name_bytes) && *skip_spaces(at + name_bytes) == '(') {
			at = skip_spaces(at + name_bytes);
			error = read_call(where, &at);
		} else {
			at++;
		}
	}
	return error ? error_at(where, (size_t)(at - where->expression), error) : NULL;
}

static void count_threads(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	struct where *where = sqlite3_user_data(context);
	const char *name = (const char *)sqlite3_value_text(arguments[0]);
	size_t index = name ? string_set_index(&where->names, name) : SIZE_MAX;
	if (index < where->terms.count)
		sqlite3_result_int64(context, where->counts[index]);
	else
		sqlite3_result_error(context, "threads() needs one name in quotes", -1);
}

// One SELECT, which is ours, and functions. No table can be read and nothing can loop.
static int authorize(void *context, int action, const char *a, const char *b, const char *c, const char *d)
{
	(void)a, (void)b, (void)c, (void)d;
	struct where *where = context;
	return action == SQLITE_FUNCTION || (action == SQLITE_SELECT && !where->selects++) ? SQLITE_OK : SQLITE_DENY;
}

static struct error *compile(struct where *where)
{
	if (sqlite3_open(":memory:", &where->database) != SQLITE_OK)
		return error_create("cannot start SQLite: %s", sqlite3_errmsg(where->database));
	sqlite3_limit(where->database, SQLITE_LIMIT_LENGTH, 2 * MAX_TEXT_BYTES);
	sqlite3_db_config(where->database, SQLITE_DBCONFIG_DQS_DML, 1, NULL);
	sqlite3_create_function(where->database, FUNCTION_NAME, 1, SQLITE_UTF8, where, count_threads, NULL, NULL);
	sqlite3_set_authorizer(where->database, authorize, where);
	char *query = must_format(PREFIX "%s", where->expression);
	const char *tail = NULL;
	int result = sqlite3_prepare_v2(where->database, query, -1, &where->statement, &tail);
	int offset = sqlite3_error_offset(where->database) - (int)strlen(PREFIX);
	struct error *error = NULL;
	if (result == SQLITE_AUTH || where->selects > 1)
		error = error_at(
			where, 0,
			error_with_remedy(error_create("it must be a plain expression"), "use taut sql for queries"));
	else if (result != SQLITE_OK)
		error = error_at(where, offset >= 0 ? (size_t)offset : SIZE_MAX,
				 error_create("%s", sqlite3_errmsg(where->database)));
	else if (*skip_spaces(tail))
		error = error_at(where, (size_t)(tail - query) - strlen(PREFIX), error_create("text follows its end"));
	else if (sqlite3_bind_parameter_count(where->statement))
		error = error_at(where, strcspn(where->expression, "?$@"), error_create("a parameter has no value"));
	free(query);
	return error;
}

static struct error *test(void *context, const uint32_t *counts, bool *holds)
{
	struct where *where = context;
	where->counts = counts;
	int result = sqlite3_step(where->statement);
	*holds = result == SQLITE_ROW;
	struct error *error = NULL;
	if (result != SQLITE_ROW && result != SQLITE_DONE)
		error = error_as_usage(error_create("the expression fails: %s", sqlite3_errmsg(where->database)));
	sqlite3_reset(where->statement);
	return error;
}

struct error *where_frames_answer(const struct model *model, const char *expression, struct answer *answer)
{
	if (!expression)
		return frames_answer(model, NULL, answer);
	if (strlen(expression) > MAX_TEXT_BYTES)
		return error_as_usage(error_create("the expression is longer than %d bytes", MAX_TEXT_BYTES));
	struct where where = { .model = model, .expression = expression };
	struct error *error = find_terms(&where);
	if (!error)
		error = compile(&where);
	if (!error)
		error = frames_answer(model,
				      &(struct frames_condition){ where.terms.items, where.terms.count, test, &where },
				      answer);
	if (!error && !where.terms.count)
		answer_warn(answer, "the expression never calls threads(), so it is the same in every frame");
	sqlite3_finalize(where.statement);
	sqlite3_close(where.database);
	vec_each(term, &where.terms)
		frames_term_deinit(term);
	vec_deinit(&where.terms);
	string_set_deinit(&where.names);
	return error;
}
