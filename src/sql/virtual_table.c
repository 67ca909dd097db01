// Shows a source to SQLite as an eponymous virtual table.
#include "base/memory.h"
#include "sql/source.h"

#include <math.h>

enum {
	MAX_CONDITIONS = 8
};
// What the planner is told. Only the proportions matter.
#define USUAL_ROWS 1e6
#define USUAL_THREADS 16

struct binding {
	const struct source *source;
	struct answers *answers;
};

struct virtual_table {
	sqlite3_vtab base;
	struct row row;
};

// Only rows whose column lies from `least` to `most` can match.
struct condition {
	int column;
	int64_t least, most;
};

struct scan {
	sqlite3_vtab_cursor base;
	struct row row;
	size_t end;
	int64_t thread, last_thread;
	struct condition conditions[MAX_CONDITIONS];
	size_t condition_count;
	struct cell cells[];
};

static size_t source_column_count(const struct source *source)
{
	size_t count = 0;
	while (source->columns[count])
		count++;
	return count;
}

static int connect_table(sqlite3 *database, void *context, int count, const char *const *words, sqlite3_vtab **result,
			 char **message)
{
	(void)count, (void)words, (void)message;
	const struct binding *binding = context;
	sqlite3_str *text = sqlite3_str_new(database);
	for (const char *const *column = binding->source->columns; *column; column++)
		sqlite3_str_appendf(text, "%s\"%w\"", column == binding->source->columns ? "CREATE TABLE x(" : ",",
				    *column);
	sqlite3_str_appendall(text, ")");
	char *declaration = sqlite3_str_finish(text);
	int status = declaration ? sqlite3_declare_vtab(database, declaration) : SQLITE_NOMEM;
	sqlite3_free(declaration);
	if (status != SQLITE_OK)
		return status;
	struct virtual_table *table = must_calloc(1, sizeof *table);
	table->row = (struct row){ binding->source, answers_model(binding->answers), .answers = binding->answers };
	*result = &table->base;
	return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
	free(table);
	return SQLITE_OK;
}

static char relation_of(unsigned char operation)
{
	switch (operation) {
	case SQLITE_INDEX_CONSTRAINT_EQ:
		return '=';
	case SQLITE_INDEX_CONSTRAINT_GT:
	case SQLITE_INDEX_CONSTRAINT_GE:
		return '>';
	case SQLITE_INDEX_CONSTRAINT_LT:
	case SQLITE_INDEX_CONSTRAINT_LE:
		return '<';
	default:
		return 0;
	}
}

// The plan is two letters for each condition: its column, and its relation. SQLite checks every row again, so a scan
// need only include all that match.
static int choose_plan(sqlite3_vtab *table, sqlite3_index_info *info)
{
	const struct source *source = ((struct virtual_table *)table)->row.source;
	char plan[2 * MAX_CONDITIONS + 1] = "";
	size_t used = 0;
	double lists = source->is_by_thread ? USUAL_THREADS : 1;
	double rows = source->is_by_thread ? USUAL_ROWS : USUAL_ROWS / 100;
	for (int i = 0; i < info->nConstraint && used < MAX_CONDITIONS; i++) {
		int column = info->aConstraint[i].iColumn;
		char relation = relation_of(info->aConstraint[i].op);
		bool is_thread = source->is_by_thread && column == 0;
		if (!info->aConstraint[i].usable || !relation || column < 0 || column >= 32 ||
		    !(is_thread || (source->ordered >> column & 1)))
			continue;
		plan[2 * used] = (char)('A' + column);
		plan[2 * used + 1] = relation;
		info->aConstraintUsage[i].argvIndex = (int)++used;
		double *narrowed = is_thread ? &lists : &rows;
		*narrowed = relation == '=' ? 1 : fmax(*narrowed / 30, 1);
	}
	info->idxStr = sqlite3_mprintf("%s", plan);
	info->needToFreeIdxStr = true;
	info->estimatedRows = (sqlite3_int64)(lists * rows);
	info->estimatedCost = lists * (rows + 1);
	return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int open_scan(sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
	struct row row = ((struct virtual_table *)table)->row;
	struct scan *scan = must_calloc(1, sizeof *scan + source_column_count(row.source) * sizeof scan->cells[0]);
	scan->row = row;
	*result = &scan->base;
	return SQLITE_OK;
}

static int close_scan(sqlite3_vtab_cursor *scan)
{
	free(scan);
	return SQLITE_OK;
}

// The first index from `low` to `high` whose column is above `limit`.
static size_t first_above(struct scan *scan, int column, int64_t limit, size_t low, size_t high)
{
	struct row row = scan->row;
	while (low < high) {
		row.index = low + (high - low) / 2;
		row.source->fill(&row, scan->cells);
		if (scan->cells[column].integer > limit)
			high = row.index;
		else
			low = row.index + 1;
	}
	return low;
}

static void enter_list(struct scan *scan)
{
	const struct source *source = scan->row.source;
	scan->row.thread = source->is_by_thread ? &scan->row.model->threads.items[scan->thread] : NULL;
	size_t first = source->first;
	size_t end = source->count(&scan->row);
	for (const struct condition *each = scan->conditions; each < scan->conditions + scan->condition_count; each++) {
		if (each->least > INT64_MIN)
			first = first_above(scan, each->column, each->least - 1, first, end);
		if (each->most < INT64_MAX)
			end = first_above(scan, each->column, each->most, first, end);
	}
	scan->row.index = first;
	scan->end = end;
}

// Moves on to the first row at or after the present place.
static void settle(struct scan *scan)
{
	while (scan->thread <= scan->last_thread) {
		for (; scan->row.index < scan->end; scan->row.index++)
			if (scan->row.source->fill(&scan->row, scan->cells))
				return;
		if (++scan->thread <= scan->last_thread)
			enter_list(scan);
	}
}

static struct condition condition_of(const char *letters, sqlite3_value *value)
{
	struct condition condition = { letters[0] - 'A', INT64_MIN, INT64_MAX };
	int type = sqlite3_value_type(value);
	if (type == SQLITE_NULL)
		return (struct condition){ condition.column, INT64_MAX, INT64_MAX };
	// A real is cut towards zero, which passes over no integer.
	if ((type == SQLITE_INTEGER || type == SQLITE_FLOAT) && letters[1] != '<')
		condition.least = sqlite3_value_int64(value);
	if ((type == SQLITE_INTEGER || type == SQLITE_FLOAT) && letters[1] != '>')
		condition.most = sqlite3_value_int64(value);
	return condition;
}

static int begin_scan(sqlite3_vtab_cursor *cursor, int number, const char *plan, int count, sqlite3_value **values)
{
	(void)number;
	struct scan *scan = (struct scan *)cursor;
	bool is_by_thread = scan->row.source->is_by_thread;
	scan->thread = 1;
	scan->last_thread = is_by_thread ? (int64_t)scan->row.model->threads.count - 1 : 1;
	scan->condition_count = 0;
	for (size_t i = 0; i < (size_t)count; i++) {
		struct condition condition = condition_of(plan + 2 * i, values[i]);
		if (is_by_thread && condition.column == 0) {
			scan->thread = MAX(scan->thread, condition.least);
			scan->last_thread = MIN(scan->last_thread, condition.most);
		} else {
			scan->conditions[scan->condition_count++] = condition;
		}
	}
	if (scan->thread <= scan->last_thread)
		enter_list(scan);
	settle(scan);
	return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *cursor)
{
	((struct scan *)cursor)->row.index++;
	settle((struct scan *)cursor);
	return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *cursor)
{
	return ((struct scan *)cursor)->thread > ((struct scan *)cursor)->last_thread;
}

static int read_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column)
{
	struct cell cell = ((struct scan *)cursor)->cells[column];
	if (cell.type == CELL_INTEGER)
		sqlite3_result_int64(context, cell.integer);
	else if (cell.type == CELL_REAL)
		sqlite3_result_double(context, cell.real);
	else if (cell.type == CELL_TEXT)
		sqlite3_result_text(context, cell.text, -1, SQLITE_STATIC);
	return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid)
{
	const struct scan *scan = (struct scan *)cursor;
	*rowid = (scan->thread - 1) << 32 | (int64_t)scan->row.index;
	return SQLITE_OK;
}

void source_register(sqlite3 *database, const struct source *source, struct answers *answers)
{
	static const sqlite3_module module = {
		.xConnect = connect_table,
		.xBestIndex = choose_plan,
		.xDisconnect = disconnect_table,
		.xOpen = open_scan,
		.xClose = close_scan,
		.xFilter = begin_scan,
		.xNext = next_row,
		.xEof = is_at_end,
		.xColumn = read_column,
		.xRowid = read_rowid,
	};
	struct binding *binding = must_calloc(1, sizeof *binding);
	*binding = (struct binding){ source, answers };
	sqlite3_create_module_v2(database, source->name, &module, binding, free);
}
