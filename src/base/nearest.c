#include "base/nearest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

enum {
	MAX_COMPARED_BYTES = 255
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t edit_distance(const char *a, const char *b)
{
	size_t a_bytes = strnlen(a, MAX_COMPARED_BYTES);
	size_t b_bytes = strnlen(b, MAX_COMPARED_BYTES);
	size_t rows[3][MAX_COMPARED_BYTES + 1] = { 0 };
	for (size_t j = 0; j <= b_bytes; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_bytes; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];
		row[0] = i;
		for (size_t j = 1; j <= b_bytes; j++) {
			size_t replaced = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);
			row[j] = MIN(replaced, MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
		}
	}
	return rows[a_bytes % 3][b_bytes];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	size_t typed_bytes = strlen(nearest->typed);
	size_t distance = edit_distance(nearest->typed, candidate);
	bool is_start = typed_bytes > 1 && strncasecmp(nearest->typed, candidate, typed_bytes) == 0;
	if ((is_start || distance <= (typed_bytes + 1) / 3) && (!nearest->name || distance < nearest->distance)) {
		nearest->name = candidate;
		nearest->distance = distance;
	}
}
