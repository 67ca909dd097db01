#include "load/formats/csv_rows.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>

enum {
	MAX_TITLE_LINES = 50
};

static void *grow(void *block, size_t size_bytes)
{
	return must_realloc(block, size_bytes, 1);
}

void csv_rows_init(struct csv_rows *rows, char separator)
{
	*rows = (struct csv_rows){ 0 };
	csv_init(&rows->parser, CSV_REPALL_NL);
	csv_set_delim(&rows->parser, (unsigned char)separator);
	csv_set_realloc_func(&rows->parser, grow);
	csv_set_blk_size(&rows->parser, 1 << 16);
}

void csv_rows_deinit(struct csv_rows *rows)
{
	csv_free(&rows->parser);
	vec_deinit(&rows->text);
	vec_deinit(&rows->starts);
}

// How long the space is that begins or ends the text; spreadsheets leave no-break ones too.
static size_t space_bytes(const char *text, size_t size_bytes, bool at_end)
{
	if (size_bytes && isspace((unsigned char)text[at_end ? size_bytes - 1 : 0]))
		return 1;
	return size_bytes >= 2 && memcmp(text + (at_end ? size_bytes - 2 : 0), "\xc2\xa0", 2) == 0 ? 2 : 0;
}

static void take_cell(void *cell, size_t size_bytes, void *context)
{
	struct csv_rows *rows = context;
	const char *text = cell;
	for (size_t space; (space = space_bytes(text, size_bytes, false)); size_bytes -= space)
		text += space;
	for (size_t space; (space = space_bytes(text, size_bytes, true));)
		size_bytes -= space;
	vec_push(&rows->starts, rows->text.count);
	vec_extend(&rows->text, rows->text.count + size_bytes + 1);
	if (size_bytes)
		memcpy(rows->text.items + *vec_last(&rows->starts), text, size_bytes);
}

static void end_row(int line_end, void *context)
{
	(void)line_end;
	((struct csv_rows *)context)->is_open = false;
}

bool csv_rows_feed(struct csv_rows *rows, const char *line, size_t size_bytes)
{
	if (!rows->is_open)
		rows->text.count = rows->starts.count = 0;
	rows->is_open = true;
	csv_parse(&rows->parser, line, size_bytes, take_cell, end_row, rows);
	csv_parse(&rows->parser, "\n", 1, take_cell, end_row, rows);
	return !rows->is_open;
}

const char *csv_rows_cell(const struct csv_rows *rows, size_t index)
{
	return index < rows->starts.count ? rows->text.items + rows->starts.items[index] : "";
}

// Returns how many of taut's columns the row has, or 0 if none is a time.
static size_t read_header(const struct csv_rows *rows, struct csv_header *header)
{
	int ranks[COLUMN_COUNT] = { 0 };
	size_t count = 0;
	header->cell_count = rows->starts.count;
	memset(header->cells, 0xff, sizeof header->cells);
	for (size_t i = 0; i < MIN(rows->starts.count, 1000); i++) {
		struct csv_heading heading = csv_heading_parse(csv_rows_cell(rows, i));
		if (heading.column == COLUMN_COUNT || (ranks[heading.column] && ranks[heading.column] <= heading.rank))
			continue;
		count += !ranks[heading.column];
		ranks[heading.column] = heading.rank;
		header->cells[heading.column] = i;
		header->units[heading.column] = heading.unit;
	}
	return ranks[COLUMN_START] || ranks[COLUMN_END] || ranks[COLUMN_DURATION] ? count : 0;
}

bool csv_header_find(const char *head, struct csv_header *header)
{
	size_t most = 1;
	for (const char *separator = ",;\t|"; *separator; separator++) {
		struct csv_rows rows;
		csv_rows_init(&rows, *separator);
		const char *line = head;
		for (size_t number = 1; *line && number <= MAX_TITLE_LINES; number++) {
			size_t length = strcspn(line, "\r\n");
			struct csv_header found = { .separator = *separator, .line = number };
			size_t count = csv_rows_feed(&rows, line, length) ? read_header(&rows, &found) : 0;
			*header = count > most ? found : *header;
			most = MAX(most, count);
			line += length + (line[length] != '\0') + (strncmp(line + length, "\r\n", 2) == 0);
		}
		csv_rows_deinit(&rows);
	}
	return most > 1;
}
