#include "sql/metrics.h"

#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define SUFFIX ".sql"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	// More than any query may have, so that a longer one is refused and not cut.
	MAX_READ_BYTES = 2 << 20,
	MAX_ROWS = 100000,
	MAX_RESULT_BYTES = 256 << 20,
};

void metrics_deinit(struct metrics *metrics)
{
	vec_deinit(&metrics->all);
	string_set_deinit(&metrics->texts);
}

static int is_metric(const struct dirent *entry)
{
	return fnmatch("*" SUFFIX, entry->d_name, FNM_PERIOD) == 0;
}

// Without their suffixes, so that "memory" comes before "memory-sizes".
static int compare_names(const struct dirent **first, const struct dirent **second)
{
	size_t a = strlen((*first)->d_name) - strlen(SUFFIX), b = strlen((*second)->d_name) - strlen(SUFFIX);
	return memcmp((*first)->d_name, (*second)->d_name, MIN(a, b)) ?: COMPARE(a, b);
}

static void add_file(struct metrics *metrics, const char *folder, const char *file)
{
	struct metric metric = { string_set_format(&metrics->texts, "%.*s", (int)(strlen(file) - strlen(SUFFIX)), file),
				 string_set_format(&metrics->texts, "%s/%s", folder, file) };
	vec_each(known, &metrics->all) {
		if (known->name == metric.name) {
			*known = metric;
			return;
		}
	}
	vec_push(&metrics->all, metric);
}

struct error *metrics_add_folder(struct metrics *metrics, const char *folder)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_metric, compare_names);
	if (count < 0)
		return error_with_remedy(error_from_errno(errno, "cannot read the folder of metrics %s", folder),
					 "name a folder of " SUFFIX " files");
	for (int i = 0; i < count; i++) {
		add_file(metrics, folder, entries[i]->d_name);
		free(entries[i]);
	}
	free((void *)entries);
	return count ? NULL
		     : error_with_remedy(error_create("%s holds no metrics", folder),
					 "put each query in a file NAME" SUFFIX);
}

static struct error *read_query(const char *path, char *query)
{
	FILE *file = fopen(path, "re");
	size_t size_bytes = file ? fread(query, 1, MAX_READ_BYTES, file) : 0;
	struct error *error = !file || ferror(file) ? error_from_errno(errno, "cannot read it") : NULL;
	if (file)
		fclose(file);
	query[size_bytes] = '\0';
	if (!error && strlen(query) < size_bytes)
		return error_with_remedy(error_create("it holds zero bytes, as UTF-16 does"), "save it as UTF-8");
	return error;
}

static const char *summary_of(struct string_set *texts, const char *query)
{
	query += strncmp(query, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0 ? strlen(BYTE_ORDER_MARK) : 0;
	if (strncmp(query, "--", 2) != 0)
		return NULL;
	query += strspn(query, "- ");
	return string_set_format(texts, "%.*s", (int)strcspn(query, "\r\n"), query);
}

static void add_result(struct answer *answer, const char *name, const char *summary, const struct table *result)
{
	struct table *rows = table_create("rows", result->columns, result->column_count);
	for (size_t row = 0; row < result->row_count; row++) {
		const struct cell *cells = &result->cells.items[row * result->column_count];
		table_add_row(rows, cells);
		for (size_t i = 0; i < result->column_count; i++)
			if (cells[i].type != CELL_ABSENT)
				TABLE_ROW(answer_table(answer, "values"), cell_text(name),
					  cell_integer((int64_t)row + 1), cell_text(result->columns[i].key), cells[i]);
	}
	TABLE_ROW(answer_table(answer, "metrics"), cell_text(name), cell_text(summary), cell_table(rows));
}

static struct error *measure(const struct metric *metric, struct answers *answers, struct answer *answer)
{
	char *query = must_calloc(MAX_READ_BYTES + 1, 1);
	struct answer result = { 0 };
	struct query_limits limits = { .max_rows = MAX_ROWS, .max_bytes = MAX_RESULT_BYTES };
	struct error *cause = read_query(metric->path, query) ?: query_answer(answers, query, limits, &result);
	struct error *error = cause ? error_create("%s: %s", metric->path, cause->message) : NULL;
	if (cause && cause->remedy)
		error_with_remedy(error, "%s", cause->remedy);
	if (!error)
		add_result(answer, metric->name, summary_of(&answer->texts, query), answer_table(&result, "rows"));
	if (answer_get(&result, "is_truncated").type != CELL_ABSENT)
		answer_warn(answer, "the result of %s is too large, and was cut", metric->name);
	vec_each(warning, &result.warnings)
		answer_warn(answer, "%s", *warning);
	error_destroy(cause);
	answer_deinit(&result);
	free(query);
	return error;
}

struct error *metrics_answer(const struct metrics *metrics, const char *only, struct answers *answers,
			     struct answer *answer)
{
	static const struct column value_columns[] = { { "metric", "Metric", UNIT_TEXT },
						       { "row", "row", UNIT_ID },
						       { "name", "name", UNIT_TEXT },
						       { "value", "value", UNIT_ANY } };
	static const struct column columns[] = { { "name", "Metric", UNIT_TEXT },
						 { "summary", "Measures", UNIT_TEXT },
						 { "rows", NULL, UNIT_TABLE } };
	answer_add_table(answer, "values", value_columns, COUNT_OF(value_columns));
	const struct table *measured = answer_add_table(answer, "metrics", columns, COUNT_OF(columns));
	struct error *error = NULL;
	vec_each(metric, &metrics->all)
		if (!error && (!only || fnmatch(only, metric->name, 0) == 0))
			error = measure(metric, answers, answer);
	if (error || measured->row_count)
		return error;
	return error_as_usage(error_with_remedy(error_create("no metric is named '%s'", only ?: ""),
						"taut metrics --table metrics lists them"));
}
