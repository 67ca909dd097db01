/* Reads lines from a copy of itself through popen. Both sides use stdio, so neither calls read or write by name. */
#include "work.h"
#include <stdio.h>

WORK(list_entry)
WORK(match_entry)

int main(int argc, char **argv)
{
	char line[4096];
	if (argc > 1) {
		for (int i = 0; i < 600; i++) {
			list_entry(620 * size_of(i));
			printf("%1000d\n", i);
		}
		return 0;
	}
	snprintf(line, sizeof line, "'%s' list", argv[0]);
	FILE *entries = popen(line, "r");
	if (!entries)
		return 1;
	while (fgets(line, sizeof line, entries))
		match_entry(400 * size_of(7 * atoi(line)));
	return pclose(entries) != 0;
}
