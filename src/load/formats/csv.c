// A table of intervals, one a row, with what each had to wait for. docs/formats.md lists the columns.
#include "base/memory.h"
#include "load/formats/csv_rows.h"
#include "load/formats/timeline.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define AMBIGUOUS UINT64_MAX

struct interval {
	struct csv_time start, end;
	bool has_duration; // Which `end` then is.
	uint32_t track, frame;
	uint64_t line;
	const char *after; // Or NULL.
};

struct sheet {
	struct import *import;
	struct csv_header header;
	struct csv_rows rows;
	struct timeline timeline;
	VEC(struct interval) intervals;
	struct string_set texts;
	struct map by_id;          // From the index of a text to that of its interval, plus one.
	bool has_point, has_comma; // As a decimal mark, beyond doubt.
	bool lacks_unit, has_guessed;
	double starts_ns; // Their sum.
	uint64_t timeless, first_timeless, early, first_early;
};

static bool recognises(const char *head, size_t size_bytes)
{
	struct csv_header header = { 0 };
	(void)size_bytes;
	return csv_header_find(head, &header);
}

static bool has(const struct sheet *sheet, enum csv_column column)
{
	return sheet->header.cells[column] != SIZE_MAX;
}

static const char *cell(const struct sheet *sheet, enum csv_column column)
{
	return csv_rows_cell(&sheet->rows, sheet->header.cells[column]);
}

static void check_header(struct sheet *sheet)
{
	const char *missing = !has(sheet, COLUMN_START)                                 ? "start"
			      : !has(sheet, COLUMN_END) && !has(sheet, COLUMN_DURATION) ? "end or duration"
			      : !has(sheet, COLUMN_NAME) && !has(sheet, COLUMN_ID)      ? "name"
											: NULL;
	if (missing)
		import_fail(sheet->import, sheet->header.line, "write one such as name,thread,start_ms,end_ms,id,after",
			    "the header has no column %s", missing);
}

// A column without a unit has that of the start.
static bool parse_time(struct sheet *sheet, enum csv_column column, struct csv_time *time)
{
	int unit = sheet->header.units[sheet->header.units[column] == NO_UNIT ? COLUMN_START : column];
	if (!csv_time_parse(cell(sheet, column), unit, time))
		return false;
	sheet->lacks_unit |= time->lacks_unit && time->ns;
	sheet->has_point |= time->decimal_mark == '.';
	sheet->has_comma |= time->decimal_mark == ',';
	return true;
}

static bool has_cells_from(const struct sheet *sheet, size_t first)
{
	while (first < sheet->rows.starts.count && !*csv_rows_cell(&sheet->rows, first))
		first++;
	return first < sheet->rows.starts.count;
}

static int64_t id_in(struct sheet *sheet, enum csv_column column)
{
	return timeline_id(&sheet->timeline, cell(sheet, column), strlen(cell(sheet, column)));
}

// A row without a thread has one of its own: nothing says that it had to wait for any other.
static uint32_t track_of_row(struct sheet *sheet, const char *name)
{
	struct timeline *timeline = &sheet->timeline;
	int64_t pid = *cell(sheet, COLUMN_PROCESS) ? id_in(sheet, COLUMN_PROCESS) : 1;
	if (*cell(sheet, COLUMN_THREAD))
		return timeline_track(timeline, pid, id_in(sheet, COLUMN_THREAD));
	char *own = must_format("\n%zu", sheet->intervals.count);
	uint32_t track = timeline_track(timeline, pid, timeline_id(timeline, own, strlen(own)));
	timeline_name_thread(timeline, track, name);
	free(own);
	return track;
}

static void add_interval(struct sheet *sheet, struct interval interval)
{
	const char *id = cell(sheet, has(sheet, COLUMN_ID) ? COLUMN_ID : COLUMN_NAME);
	const char *name = *cell(sheet, COLUMN_NAME) ? cell(sheet, COLUMN_NAME) : id;
	interval.track = track_of_row(sheet, name);
	interval.frame = import_frame(sheet->import, (struct import_place){ .function = name });
	if (*cell(sheet, COLUMN_AFTER))
		interval.after = string_set_intern(&sheet->texts, cell(sheet, COLUMN_AFTER));
	vec_push(&sheet->intervals, interval);
	sheet->starts_ns += (double)interval.start.ns;
	if (*id && has(sheet, COLUMN_AFTER)) {
		size_t index = string_set_index(&sheet->texts, id);
		map_set(&sheet->by_id, index, 0, map_get(&sheet->by_id, index, 0) ? AMBIGUOUS : sheet->intervals.count);
	}
}

// A spreadsheet's last row adds up the numbers, and has no text but its label. A task may be called "sum" too,
// so there the starts must add up.
static bool is_total(const struct sheet *sheet, const struct csv_time *start)
{
	static const char *const labels[] = { "total", "totals", "total:", "grand total" };
	const char *first = csv_rows_cell(&sheet->rows, 0);
	bool adds_up =
		!start || start->doubtful_mark ||
		(sheet->intervals.count > 1 && fabs((double)start->ns - sheet->starts_ns) < 1e-3 * sheet->starts_ns);
	bool is_labelled = adds_up && strcasecmp(first, "sum") == 0;
	for (size_t i = 0; i < COUNT_OF(labels); i++)
		is_labelled |= strcasecmp(first, labels[i]) == 0;
	for (enum csv_column column = 0; is_labelled && column < COLUMN_START; column++)
		is_labelled = cell(sheet, column) == first ||
			      !cell(sheet, column)[strspn(cell(sheet, column), "0123456789.,")];
	return is_labelled;
}

static void read_row(struct sheet *sheet, uint64_t line)
{
	struct import *import = sheet->import;
	enum csv_column second =
		*cell(sheet, COLUMN_END) || !has(sheet, COLUMN_DURATION) ? COLUMN_END : COLUMN_DURATION;
	struct interval interval = { .has_duration = second == COLUMN_DURATION, .line = line };
	bool has_start = parse_time(sheet, COLUMN_START, &interval.start);
	bool is_remark = !has_start && *csv_rows_cell(&sheet->rows, 0) == '#';
	if (!has_cells_from(sheet, 0) || is_remark ||
	    (!has_start && csv_heading_parse(cell(sheet, COLUMN_START)).column == COLUMN_START))
		return;
	bool is_whole = has_start && parse_time(sheet, second, &interval.end);
	if (import->input->lacks_line_end &&
	    (import->input->is_cut || (!is_whole && has_start) ||
	     (*cell(sheet, COLUMN_START) && sheet->rows.starts.count < sheet->header.cell_count)))
		import_cut_short(import, "its last row, at line %" PRIu64 ", is not whole", line);
	else if (has_cells_from(sheet, sheet->header.cell_count))
		import_fail(import, line, "put a cell that holds the separator in double quotes",
			    "the row has %zu cells, but the header has %zu", sheet->rows.starts.count,
			    sheet->header.cell_count);
	else if (is_total(sheet, has_start ? &interval.start : NULL) ||
		 (!*cell(sheet, COLUMN_START) && !*cell(sheet, COLUMN_END)))
		sheet->first_timeless = sheet->timeless++ ? sheet->first_timeless : line;
	else if (is_whole)
		add_interval(sheet, interval);
	else
		import_fail(import, line, "write it as 12.5, 12.5ms, 10:42:07.25 or 2024-03-01T10:42:07.25",
			    "the %s '%.60s' is not a time",
			    !has_start              ? "start"
			    : interval.has_duration ? "duration"
						    : "end",
			    cell(sheet, has_start ? second : COLUMN_START));
}

static void read_rows(struct sheet *sheet)
{
	struct input *input = sheet->import->input;
	uint64_t first_line = 0, first_byte = 0;
	for (char *line; (line = input_line(input));) {
		if (input->line <= sheet->header.line)
			continue;
		if (!sheet->rows.is_open) {
			first_line = input->line;
			first_byte = input_offset(input);
		}
		if (csv_rows_feed(&sheet->rows, line, strlen(line)))
			read_row(sheet, first_line);
		else if (input_offset(input) - first_byte > INPUT_MAX_LINE_BYTES)
			break;
	}
	if (sheet->rows.is_open && first_line == input->line)
		import_cut_short(sheet->import, "its last row, at line %" PRIu64 ", is not whole", first_line);
	else if (sheet->rows.is_open)
		import_fail(sheet->import, first_line, "close it, and double any quote within a cell",
			    "a quote is not closed within %d MiB", INPUT_MAX_LINE_BYTES >> 20);
}

// The other numbers show what "1.234" or "1,234" means. Failing that a point is decimal, and a comma is refused.
static int64_t settled_ns(struct sheet *sheet, const struct csv_time *time, uint64_t line)
{
	char mark = time->doubtful_mark;
	if (!mark || (mark == '.' ? sheet->has_comma && !sheet->has_point : sheet->has_point && !sheet->has_comma))
		return time->ns;
	if (mark == ',' && sheet->has_comma == sheet->has_point)
		import_fail(sheet->import, line,
			    "save the numbers without separators of thousands, and with a point for decimals",
			    "a time has three digits after a comma, and nothing shows whether those are decimals");
	sheet->has_guessed |= mark == '.' && !sheet->has_point && sheet->header.separator == ';';
	return (time->ns + (time->ns < 0 ? -500 : 500)) / 1000;
}

static void add_slices(struct sheet *sheet)
{
	vec_each(interval, &sheet->intervals) {
		int64_t from_ns = settled_ns(sheet, &interval->start, interval->line);
		int64_t to_ns =
			settled_ns(sheet, &interval->end, interval->line) + (interval->has_duration ? from_ns : 0);
		if (to_ns < from_ns)
			import_fail(sheet->import, interval->line,
				    "check its times, and give dates if it passes midnight",
				    "the interval ends before it starts");
		timeline_add_slice(&sheet->timeline, interval->track, from_ns, to_ns, interval->frame);
	}
	sheet->import->source.slices = sheet->intervals.count;
}

static const struct slice *slice_placed(const struct sheet *sheet, struct placement placement)
{
	return &sheet->timeline.tracks.items[placement.track].slices.items[placement.index];
}

static void add_link(struct sheet *sheet, struct placement from, struct placement to, uint64_t line)
{
	const struct slice *needed = slice_placed(sheet, from);
	int64_t start_ns = slice_placed(sheet, to)->from_ns;
	if (needed->to_ns > start_ns)
		sheet->first_early = sheet->early++ ? sheet->first_early : line;
	if (needed->from_ns > start_ns)
		return;
	vec_push(&sheet->timeline.links, (struct link){ MIN(needed->to_ns, start_ns), start_ns, from.track, to.track,
							needed->from_ns < start_ns });
	sheet->import->source.flows++;
}

// An id may hold spaces or commas, so a list is only split as far as it takes to find ids.
static void link_all(struct sheet *sheet, size_t index, char *list, const char *const *separators,
		     const struct placement *placements)
{
	uint64_t line = sheet->intervals.items[index].line;
	list += strspn(list, " ");
	for (size_t length = strlen(list); length && list[length - 1] == ' ';)
		list[--length] = '\0';
	uint64_t found = *list ? map_get(&sheet->by_id, string_set_index(&sheet->texts, list), 0) : 0;
	if (found == AMBIGUOUS)
		import_fail(sheet->import, line, "give each row an id of its own", "several rows are called '%.60s'",
			    list);
	else if (found)
		add_link(sheet, placements[found - 1], placements[index], line);
	else if (*list && !*separators)
		import_fail(sheet->import, line, "list the ids of the rows that it waited for, parted by spaces",
			    "it comes after '%.60s', which is no row's id", list);
	else if (*list)
		for (char *part; (part = strsep(&list, *separators)) && !import_has_failed(sheet->import);)
			link_all(sheet, index, part, separators + 1, placements);
}

static void warn(struct sheet *sheet)
{
	struct import *import = sheet->import;
	const char *name = import->input->name;
	if (sheet->lacks_unit)
		import_warn(import,
			    "times without a unit are taken as seconds; to change that, call the columns start_ms, "
			    "start_us or the like");
	if (sheet->has_guessed)
		import_warn(import, "the point in times such as 1.234 is taken as decimal, not as parting thousands");
	if (sheet->timeless)
		import_warn(import,
			    "%s:%" PRIu64 ": a total, or a row without a start, is left out (%" PRIu64 " in all)", name,
			    sheet->first_timeless, sheet->timeless);
	if (sheet->early)
		import_warn(import,
			    "%s:%" PRIu64 ": a row starts before one that it comes after has ended (%" PRIu64
			    " in all), so it needs only what had been done by then; the clocks may disagree",
			    name, sheet->first_early, sheet->early);
}

static void read_csv(struct import *import)
{
	static const char *const separators[] = { ";|\n", ",", " \t", NULL };
	struct sheet sheet = { .import = import, .timeline.import = import };
	csv_header_find(import->input->next, &sheet.header);
	csv_rows_init(&sheet.rows, sheet.header.separator);
	check_header(&sheet);
	read_rows(&sheet);
	add_slices(&sheet);
	struct placement *placements = must_calloc(sheet.intervals.count + 1, sizeof *placements);
	timeline_nest(&sheet.timeline, placements);
	for (size_t i = 0; i < sheet.intervals.count && !import_has_failed(import); i++) {
		char *list = must_strdup(sheet.intervals.items[i].after ? sheet.intervals.items[i].after : "");
		link_all(&sheet, i, list, separators, placements);
		free(list);
	}
	warn(&sheet);
	free(placements);
	vec_deinit(&sheet.intervals);
	string_set_deinit(&sheet.texts);
	map_deinit(&sheet.by_id);
	csv_rows_deinit(&sheet.rows);
	timeline_finish(&sheet.timeline);
}

const struct format csv_format = { "csv", recognises, read_csv };
