#include "table/number.h"

#include "base/duration.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// Past this a real is written with an exponent, and would not fit an integer for much longer.
static const double LARGEST_PLAIN = 1e18;

static struct number_text grouped(int64_t value)
{
	char digits[24];
	int count = snprintf(digits, sizeof digits, "%" PRId64, value);
	struct number_text result = { 0 };
	char *end = result.text;
	for (int i = 0; i < count; i++) {
		if (i > (value < 0) && (count - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return result;
}

// Whole percents, except that a share which is neither nothing nor everything does not look like either.
static struct number_text percent(double fraction)
{
	double value = 100 * fraction;
	bool near_an_end = (fabs(value) >= 0.05 && fabs(value) < 0.95) || (value >= 99.5 && value < 99.95);
	struct number_text result;
	snprintf(result.text, sizeof result.text, "%.*f%%", near_an_end, fabs(value) < 0.05 ? 0 : value);
	return result;
}

static bool is_number(struct cell cell)
{
	return cell.type == CELL_INTEGER || cell.type == CELL_REAL;
}

struct number_text number_text(enum unit unit, struct cell cell)
{
	struct number_text result = { 0 };
	if (!is_number(cell))
		return result;
	bool is_integer = cell.type == CELL_INTEGER;
	double real = is_integer ? (double)cell.integer : cell.real;
	bool is_plain = is_integer || fabs(real) < LARGEST_PLAIN;
	int64_t whole = is_integer ? cell.integer : is_plain ? llround(real) : 0;
	if (unit == UNIT_ANY || unit == UNIT_TEXT || unit == UNIT_ID)
		return number_for_programs(unit, cell);
	if (unit == UNIT_FLAG)
		snprintf(result.text, sizeof result.text, "%s", real != 0 ? "yes" : "no");
	else if (is_plain && unit == UNIT_NS)
		snprintf(result.text, sizeof result.text, "%s", duration_text(whole).text);
	else if (is_plain && unit == UNIT_FRACTION)
		result = percent(real);
	else if (is_plain && (unit == UNIT_COUNT || fabs(real) >= 999.5))
		result = grouped(whole);
	else
		snprintf(result.text, sizeof result.text, "%.3g", real);
	return result;
}

struct number_text number_for_programs(enum unit unit, struct cell cell)
{
	struct number_text result = { 0 };
	if (!is_number(cell))
		return result;
	bool is_integer = cell.type == CELL_INTEGER;
	if (unit == UNIT_FLAG)
		snprintf(result.text, sizeof result.text, "%s",
			 (is_integer ? cell.integer != 0 : cell.real != 0) ? "true" : "false");
	else if (is_integer)
		snprintf(result.text, sizeof result.text, "%" PRId64, cell.integer);
	else if (unit == UNIT_NS && fabs(cell.real) < LARGEST_PLAIN)
		snprintf(result.text, sizeof result.text, "%lld", llround(cell.real));
	else
		snprintf(result.text, sizeof result.text, "%.15g", cell.real == 0 ? 0 : cell.real);
	return result;
}
