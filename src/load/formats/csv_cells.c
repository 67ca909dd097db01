#include "load/formats/csv_cells.h"

#include "base/duration.h"
#include "base/memory.h"
#include "load/formats/import.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"

enum {
	MAX_CELL_BYTES = 64
};

// The place of `word` in a list that spaces part, from 1; or 0.
static int place_in(const char *list, const char *word, size_t length)
{
	for (int place = 1; *list; place++) {
		size_t own = strcspn(list, " ");
		if (own == length && strncasecmp(list, word, length) == 0)
			return place;
		list += own + (list[own] == ' ');
	}
	return 0;
}

static int unit_named(const char *word)
{
	static const char *const names[] = { "ns nsec nanos nanoseconds", "us µs μs usec micros microseconds",
					     "ms msec millis milliseconds", "s sec secs seconds" };
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (place_in(names[i], word, strlen(word)))
			return 3 * (int)i;
	return NO_UNIT;
}

struct csv_heading csv_heading_parse(const char *text)
{
	static const char *const names[COLUMN_COUNT] = {
		[COLUMN_NAME] = "name task taskname function operation step job label event",
		[COLUMN_THREAD] = "thread tid threadid threadname worker lane track resource",
		[COLUMN_PROCESS] = "process pid rank host",
		[COLUMN_ID] = "id taskid",
		[COLUMN_AFTER] = "after dependson depends dependencies deps needs predecessors",
		[COLUMN_START] = "start starttime begin from ts timestamp",
		[COLUMN_END] = "end endtime finish stop to",
		[COLUMN_DURATION] = "duration dur length elapsed",
	};
	char letters[MAX_CELL_BYTES] = "";
	size_t length = 0;
	for (; *text && length < sizeof letters - 1; text++)
		if (isalnum((unsigned char)*text) || *text & 0x80)
			letters[length++] = *text;
	// Whatever follows the name of a time is its unit.
	for (size_t own = length; own; own--) {
		int unit = unit_named(letters + own);
		for (enum csv_column column = own < length ? COLUMN_START : 0; column < COLUMN_COUNT; column++)
			if ((own == length || unit != NO_UNIT) && place_in(names[column], letters, own))
				return (struct csv_heading){ column, unit, place_in(names[column], letters, own) };
	}
	return (struct csv_heading){ COLUMN_COUNT, NO_UNIT, 0 };
}

static bool take_field(const char **text, int most, char after, int *value)
{
	size_t length = strspn(*text, DIGITS);
	*value = length && length <= 6 ? atoi(*text) : most + 1;
	*text += length;
	return *value <= most && (!after || *(*text)++ == after);
}

// "Z", "+02:00", "-0500" or nothing.
static bool parse_zone(const char *text, int *east_s)
{
	*east_s = 0;
	text += *text == ' ';
	if (*text != '+' && *text != '-')
		return !*text || strcasecmp(text, "Z") == 0 || strcasecmp(text, "UTC") == 0;
	const char *minutes = strspn(text + 1, DIGITS) >= 2 ? text + 3 + (text[3] == ':') : "?";
	if (*minutes && (strspn(minutes, DIGITS) != 2 || minutes[2]))
		return false;
	*east_s = (*text == '-' ? -60 : 60) * (600 * (text[1] - '0') + 60 * (text[2] - '0') + atoi(minutes));
	return true;
}

static bool parse_clock(const char *text, int64_t *ns)
{
	struct tm date = { .tm_year = 1970, .tm_mon = 1, .tm_mday = 1 };
	char mark = strspn(text, DIGITS) == 4 ? text[4] : '\0';
	bool has_date = mark == '-' || mark == '/';
	if (has_date &&
	    !(take_field(&text, 2115, mark, &date.tm_year) && take_field(&text, 12, mark, &date.tm_mon) &&
	      take_field(&text, 31, 0, &date.tm_mday) && date.tm_year >= 1900 && *text && strchr("Tt ", *text++)))
		return false;
	if (!take_field(&text, has_date ? 24 : 999999, ':', &date.tm_hour) ||
	    !take_field(&text, 59, ':', &date.tm_min) || !take_field(&text, 60, 0, &date.tm_sec))
		return false;
	int64_t fraction_ns = 0;
	if (*text == '.' || *text == ',')
		for (int64_t digit_ns = SECOND_NS; isdigit((unsigned char)*++text);)
			fraction_ns += (*text - '0') * (digit_ns /= 10);
	int east_s;
	bool has_ended = parse_zone(text, &east_s);
	date.tm_year -= 1900;
	date.tm_mon--;
	*ns = (timegm(&date) - east_s) * SECOND_NS + fraction_ns;
	return has_ended;
}

// Whether the marks part groups of three digits, or of two before the last as in India.
static bool is_grouped(const char *number, size_t length, char mark)
{
	size_t group = strspn(number, DIGITS);
	bool is_fine = group >= 1 && group <= 3 && *number != '0';
	for (size_t at = group; at < length; at += group + 1) {
		group = strspn(number + at + 1, DIGITS);
		is_fine &= number[at] == mark && (group == 3 || (group == 2 && at + 3 < length));
	}
	return is_fine;
}

// Leaves the digits, and a point for the decimal mark.
static bool settle_marks(char *number, struct csv_time *time)
{
	size_t length = strspn(number, DIGITS ".,");
	char *first = strpbrk(number, ".,");
	char *last = number + length;
	while (first && last > number && *last != '.' && *last != ',')
		last--;
	if (!first || first >= number + length)
		return true;
	bool parts_thousands = *first == *last && !number[length] && is_grouped(number, length, *first);
	if (!parts_thousands && first != last &&
	    (*first == *last || !is_grouped(number, (size_t)(last - number), *first)))
		return false;
	if (parts_thousands && first == last)
		time->doubtful_mark = *first;
	else
		time->decimal_mark = (char)(parts_thousands ? '.' + ',' - *last : *last);
	char *kept = number;
	for (const char *at = number; *at; at++)
		if ((*at != '.' && *at != ',') || (at == last && !parts_thousands))
			*kept++ = at == last ? '.' : *at;
	*kept = '\0';
	return true;
}

bool csv_time_parse(const char *text, int unit, struct csv_time *time)
{
	static const char *const ignored[] = {
		" ", "'", "_", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99"
	};
	*time = (struct csv_time){ 0 };
	if (strchr(text, ':'))
		return parse_clock(text, &time->ns);
	char number[MAX_CELL_BYTES] = "";
	size_t length = 0;
	while (*text && length < sizeof number - 1) {
		size_t skipped = 0;
		for (size_t i = 0; i < COUNT_OF(ignored); i++)
			skipped += strncmp(text, ignored[i], strlen(ignored[i])) == 0 ? strlen(ignored[i]) : 0;
		number[length] = skipped ? '\0' : *text;
		length += !skipped;
		text += skipped ? skipped : 1;
	}
	size_t digits = length;
	while (digits && !isdigit((unsigned char)number[digits - 1]) && number[digits - 1] != '.')
		digits--;
	if (*text || (digits < length && (unit = unit_named(number + digits)) == NO_UNIT))
		return false;
	number[digits] = '\0';
	time->lacks_unit = unit == NO_UNIT;
	return settle_marks(number + (*number == '-' || *number == '+'), time) &&
	       decimal_parse(number, strlen(number), time->lacks_unit ? 9 : unit, &time->ns);
}
