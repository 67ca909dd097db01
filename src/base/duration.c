#include "base/duration.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool duration_parse(const char *text, int64_t *ns)
{
	static const struct {
		const char *name;
		int64_t ns;
	} units[] = {
		{ "ns", 1 },        { "us", MICROSECOND_NS }, { "µs", MICROSECOND_NS },  { "ms", MILLISECOND_NS },
		{ "s", SECOND_NS }, { "m", 60 * SECOND_NS },  { "min", 60 * SECOND_NS }, { "h", 3600 * SECOND_NS },
	};
	char *unit;
	long double number = strtold(text, &unit);
	if (unit == text || unit != text + strspn(text, "0123456789."))
		return false;
	unit += *unit == ' ';
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		bool fits = strcasecmp(unit, units[i].name) == 0 || (number == 0 && !*unit);
		if (fits && number * units[i].ns <= MAX_TIME_NS) {
			*ns = llroundl(number * units[i].ns);
			return true;
		}
	}
	return false;
}

struct duration_text duration_text(int64_t ns)
{
	static const char *const units[] = { "ns", "µs", "ms", "s" };
	double value = (double)ns;
	size_t unit = 0;
	for (; fabs(value) >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
		value /= 1000;
	int decimals = unit == 0 || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
	struct duration_text result;
	snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, ns ? units[unit] : "s");
	return result;
}
