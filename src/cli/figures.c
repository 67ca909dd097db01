#include "cli/figures.h"

#include <math.h>
#include <string.h>

struct number_text figure_text(const struct answer *answer, const char *key)
{
	vec_each(figure, &answer->figures)
		if (strcmp(figure->key, key) == 0)
			return number_text(figure->unit, figure->value);
	return (struct number_text){ "" };
}

struct number_text percent_text(double fraction)
{
	struct number_text result;
	snprintf(result.text, sizeof result.text, "%ld%%", lround(100 * fraction));
	return result;
}

struct number_text gain_text(double gain, double low, double high)
{
	struct number_text result;
	snprintf(result.text, sizeof result.text, "%ld%% (%ld to %ld)", lround(100 * gain), lround(100 * low),
		 lround(100 * high));
	return result;
}

double cell_number(struct cell cell)
{
	return cell.type == CELL_INTEGER ? (double)cell.integer : cell.type == CELL_REAL ? cell.real : NAN;
}
