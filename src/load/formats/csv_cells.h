// The meaning of a CSV's headings and times, as people and spreadsheets write them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum csv_column {
	COLUMN_NAME,
	COLUMN_THREAD,
	COLUMN_PROCESS,
	COLUMN_ID,
	COLUMN_AFTER,
	COLUMN_START, // The times come last.
	COLUMN_END,
	COLUMN_DURATION,
	COLUMN_COUNT
};

enum {
	NO_UNIT = -1
};

struct csv_heading {
	enum csv_column column; // COLUMN_COUNT for one that taut does not use.
	int unit;               // The power of ten from its unit to nanoseconds, or NO_UNIT.
	int rank;               // Of several for one column, the lowest counts.
};

struct csv_heading csv_heading_parse(const char *text);

struct csv_time {
	int64_t ns;
	// "1.234" and "1,234" depend on the file's decimal mark. Then this is their mark, and `ns` takes it to part
	// thousands.
	char doubtful_mark;
	char decimal_mark; // Where the text proves which it is.
	bool lacks_unit;   // And is taken as seconds.
};

// A number, perhaps with a unit of its own; H:MM:SS.F; or a date as YYYY-MM-DD with such a time.
bool csv_time_parse(const char *text, int unit, struct csv_time *time);
