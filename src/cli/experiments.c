#include "cli/experiments.h"

#include "base/memory.h"
#include "cli/figures.h"
#include "cli/output.h"
#include "cli/rows.h"
#include "cli/terminal.h"

#include <math.h>
#include <string.h>

static const char *interval_text(struct string_set *texts, double gain, double low, double high)
{
	if (isnan(gain))
		return "";
	return string_set_intern(texts, isnan(low + high) ? percent_text(gain).text : gain_text(gain, low, high).text);
}

static const char *heading_of(struct string_set *texts, struct row row)
{
	const char *measure = row_text(row, "measure");
	if (!measure)
		return "Live experiments, not measured";
	if (strcmp(measure, "run time") == 0)
		return "Live experiments, on whole runs";
	return string_set_format(texts, "Live experiments, on %s '%s'",
				 strcmp(measure, "latency") == 0 ? "the mean latency of" : "the time for each",
				 row_text(row, "point"));
}

// Prints the rows from `row` on that share its heading, and returns the index of the next. A remark is told once.
static size_t print_part(FILE *out, struct row row, struct string_set *texts)
{
	static const struct column columns[] = {
		{ "target", "Target", UNIT_TEXT },      { "by", "faster by", UNIT_COUNT },
		{ "gain", "live gain", UNIT_TEXT },     { "predicted", "replay", UNIT_TEXT },
		{ "count", "experiments", UNIT_COUNT }, { "verdict", "", UNIT_TEXT },
	};
	const char *heading = heading_of(texts, row);
	struct string_set remarks = { 0 };
	struct table *table = table_create("causal", columns, COUNT_OF(columns));
	for (; row.index < row.table->row_count && strcmp(heading_of(texts, row), heading) == 0; row.index++) {
		const char *verdict = row_text(row, "verdict"), *remark = row_text(row, "remark");
		if (remark)
			verdict = string_set_format(texts, "%s [%zu]", verdict, string_set_index(&remarks, remark) + 1);
		TABLE_ROW(table, cell_text(row_text(row, "target")),
			  cell_text(percent_text(row_number(row, "by")).text),
			  cell_text(interval_text(texts, row_number(row, "gain"), row_number(row, "low"),
						  row_number(row, "high"))),
			  cell_text(interval_text(texts, row_number(row, "predicted"), row_number(row, "predicted_low"),
						  row_number(row, "predicted_high"))),
			  cell_integer((int64_t)row_number(row, "experiments")), cell_text(verdict));
	}
	terminal_write_wrapped(out, heading, 0);
	output_table(out, table, 0);
	for (size_t i = 0; i < remarks.texts.count; i++)
		terminal_write_wrapped(out, remarks.texts.items[i], (size_t)fprintf(out, "[%zu] ", i + 1));
	table_destroy(table);
	string_set_deinit(&remarks);
	return row.index;
}

bool experiments_print(FILE *out, const struct answer *answer)
{
	const struct table *table = answer_table(answer, "causal");
	struct string_set texts = { 0 };
	for (size_t index = 0; table && index < table->row_count;) {
		if (index)
			fputc('\n', out);
		index = print_part(out, (struct row){ table, index }, &texts);
	}
	string_set_deinit(&texts);
	return table;
}
