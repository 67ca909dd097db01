#include "analysis/needs.h"

#include "base/memory.h"

#include <string.h>

enum {
	PROFILE = CONTENT_CODE,
	TIMELINE = CONTENT_TIME | CONTENT_TIMELINE,
	GRAPH = TIMELINE | CONTENT_DEPENDENCIES,
};

// clang-format off
static const struct {
	const char *name;
	unsigned contents;
} needs[] = {
	// Commands and analyses. Those that need nothing ask again for each part of their answer.
	{ "report", 0 }, { "sql", 0 }, { "view", 0 }, { "export", 0 }, { "causal", 0 },
	{ "diff", PROFILE }, // Without dependencies it compares only weights.
	{ "frames", TIMELINE },
	{ "path", GRAPH }, { "whatif", GRAPH }, { "scale", GRAPH },
	{ "locks", CONTENT_EVERYTHING }, { "latency", CONTENT_EVERYTHING }, { "tasks", CONTENT_EVERYTHING },
	{ "values", CONTENT_EVERYTHING }, { "fold", CONTENT_EVERYTHING }, { "deps", CONTENT_EVERYTHING },
	{ "sharing", CONTENT_EVERYTHING },
	{ "jit", CONTENT_EVERYTHING }, { "jvm", TIMELINE },
	{ "counts", CONTENT_EVERYTHING }, { "metrics", CONTENT_EVERYTHING },
	{ "messages", GRAPH | CONTENT_MESSAGES },
	// Options.
	{ "--by", PROFILE }, { "--source", PROFILE | CONTENT_TIME },
	{ "--by thread", TIMELINE }, { "--thread", TIMELINE }, { "--process", TIMELINE },
	{ "--time running", PROFILE }, { "--time waiting", TIMELINE }, { "--time critical", GRAPH },
	{ "--format perfetto", TIMELINE }, { "--format chrome", TIMELINE }, { "--format otf2", TIMELINE },
	{ "--format pprof", PROFILE }, { "--format folded", PROFILE }, { "--format speedscope", PROFILE },
	{ "--format sqlite", 0 }, { "--format coz", 0 },
	// The page's views and routes, where they are not named after a command.
	{ "trace", 0 }, { "analysis", 0 }, { "overview", 0 }, { "tables", 0 },
	{ "live", 0 },
	{ "flame", PROFILE }, { "lines", PROFILE | CONTENT_TIME }, { "source", PROFILE | CONTENT_TIME },
	{ "outline", TIMELINE }, { "summary", TIMELINE },
	{ "timeline", TIMELINE }, { "moment", TIMELINE }, { "parallelism", TIMELINE }, { "landscape", TIMELINE },
	{ "levers", GRAPH }, { "curve", GRAPH }, { "scaling", GRAPH }, { "waits", GRAPH }, { "playback", GRAPH },
	{ "cores", TIMELINE | CONTENT_CORES }, { "matrix", GRAPH | CONTENT_MESSAGES },
	// SQL.
	{ "table stacks", 0 }, { "table frames", 0 }, { "table functions", 0 }, { "table modules", 0 },
	{ "table weights", PROFILE }, { "table timed_calls", TIMELINE },
	{ "table run", TIMELINE }, { "table threads", TIMELINE }, { "table spans", TIMELINE },
	{ "table waits", TIMELINE }, { "table events", TIMELINE }, { "table samples", TIMELINE },
	{ "table slices", TIMELINE }, { "table objects", TIMELINE }, { "table edges", TIMELINE },
	{ "table calls", TIMELINE }, { "table regions", TIMELINE }, { "table transfers", TIMELINE | CONTENT_MESSAGES },
};
// clang-format on

static unsigned contents_for(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(needs); i++)
		if (strcmp(needs[i].name, name) == 0)
			return needs[i].contents;
	return CONTENT_EVERYTHING;
}

const char *needs_name(size_t index)
{
	return index < COUNT_OF(needs) ? needs[index].name : NULL;
}

bool needs_are_met(const struct model *model, const char *name)
{
	return origin_has(&model->origin, contents_for(name));
}

struct error *needs_check(const struct model *model, const char *name)
{
	return needs_check_contents(model, name, contents_for(name));
}

const char *needs_content_name(enum content content)
{
	switch (content) {
	case CONTENT_CODE:
		return "functions or slices";
	case CONTENT_TIME:
		return "weights that are times";
	case CONTENT_TIMELINE:
		return "a timeline of threads";
	case CONTENT_DEPENDENCIES:
		return "dependencies between threads";
	case CONTENT_CORES:
		return "the times at which threads were on a core";
	case CONTENT_MESSAGES:
		return "the ranks and messages of MPI";
	default:
		return "the locks, calls and requests that taut's runtime sees";
	}
}

const char *needs_remedy_for_dependencies(const struct model *model)
{
	const char *format = model->origin.format;
	if (strcmp(format, "chrome") == 0)
		return "add flow events, or use taut record -- COMMAND";
	if (strcmp(format, "otf2") == 0)
		return "trace its MPI calls, or use taut record -- COMMAND";
	if (strcmp(format, "csv") == 0)
		return "add the columns id and after";
	if (strncmp(format, "perf-", strlen("perf-")) == 0)
		return "add -e sched:sched_switch,sched:sched_waking to perf record, or use taut record -- COMMAND";
	return "use taut record -- COMMAND";
}

struct error *needs_check_contents(const struct model *model, const char *name, unsigned contents)
{
	static const enum content tellers[] = { CONTENT_CALLS, CONTENT_MESSAGES, CONTENT_DEPENDENCIES, CONTENT_TIMELINE,
						CONTENT_TIME,  CONTENT_CORES,    CONTENT_CODE };
	const struct origin *origin = &model->origin;
	for (size_t i = 0; i < COUNT_OF(tellers); i++)
		if (origin->lacks & contents & tellers[i])
			return error_with_remedy(
				error_create("%s needs %s, which %s (%s) lacks", name, needs_content_name(tellers[i]),
					     origin->file, origin->format),
				"%s",
				tellers[i] == CONTENT_DEPENDENCIES
					? needs_remedy_for_dependencies(model)
					: "taut report shows what it has, and taut record -- COMMAND gets the rest");
	return NULL;
}

static const char *without_suffix(struct string_set *texts, const char *key)
{
	size_t length = strlen(key);
	return length > 3 && strcmp(key + length - 3, "_ns") == 0
		       ? string_set_format(texts, "%.*s", (int)length - 3, key)
		       : key;
}

static void restate(const struct origin *origin, struct cell *cell)
{
	if (cell->type == CELL_INTEGER && origin->ns_per_unit != 1)
		*cell = cell_real((double)cell->integer / origin->ns_per_unit);
}

static void restate_table(const struct origin *origin, enum unit unit, struct table *table)
{
	for (size_t i = 0; i < table->column_count; i++) {
		struct column *column = &table->columns[i];
		for (size_t at = i; at < table->cells.count; at += table->column_count) {
			struct cell *cell = &table->cells.items[at];
			if (cell->type == CELL_TABLE && cell->table)
				restate_table(origin, unit, cell->table);
			else if (column->unit == UNIT_NS)
				restate(origin, cell);
		}
		if (column->unit == UNIT_NS)
			*column = (struct column){ without_suffix(&table->texts, column->key), column->heading, unit };
	}
}

void needs_restate_times(const struct model *model, struct answer *answer)
{
	const struct origin *origin = &model->origin;
	if (origin_has(origin, CONTENT_TIME))
		return;
	enum unit unit = origin->ns_per_unit == 1 ? UNIT_COUNT : UNIT_NUMBER;
	vec_each(table, &answer->tables)
		restate_table(origin, unit, *table);
	vec_each(figure, &answer->figures) {
		if (figure->unit == UNIT_NS) {
			restate(origin, &figure->value);
			*figure = (struct figure){ without_suffix(&answer->texts, figure->key), unit, figure->value };
		}
	}
	answer_set(answer, "unit", UNIT_TEXT, cell_text(origin->unit));
}
