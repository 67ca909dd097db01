// Folded stacks: on each line, frames from the root joined by ';', a space and a weight.
#include "load/formats/weights.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

static bool is_blank(char letter)
{
	return letter == ' ' || letter == '\t';
}

static bool is_remark(const char *line)
{
	line += strspn(line, " \t");
	return !*line || strchr("\r\n", *line) || (*line == '#' && strchr(" \t\r\n#", line[1])) ||
	       strncmp(line, "// ", 3) == 0;
}

// The length of the line's stack, or 0 if it does not end in a weight. Names may hold spaces.
static size_t split(const char *line, size_t length, double *weight)
{
	while (length && is_blank(line[length - 1]))
		length--;
	size_t start = length;
	while (start && !is_blank(line[start - 1]))
		start--;
	int64_t whole;
	if (!decimal_parse(line + start, length - start, 0, &whole) || line[start] == '-')
		return 0;
	*weight = strtod(line + start, NULL);
	while (start && is_blank(line[start - 1]))
		start--;
	return start;
}

// Prose may end a line with a number too, but not most of its lines.
static bool recognises(const char *head, size_t size_bytes)
{
	size_t fitting = 0, stacks = 0, others = 0;
	for (const char *line = head; *line; line += strspn(line, "\r\n")) {
		size_t length = strcspn(line, "\r\n");
		double weight;
		// The head may end within a line, even the first.
		bool fits = split(line, length, &weight) || (length > 1 << 15 && !line[length] && strchr(line, ';'));
		if (!is_remark(line) && (fits || line[length])) {
			fitting += fits;
			stacks += fits && memchr(line, ';', length);
			others += !fits;
		}
		line += length;
	}
	return strlen(head) == size_bytes && fitting + stacks > others;
}

// One function is one name. So the "_[j]" that says how it was compiled is cut off, and py-spy's "work (a.py:12)"
// becomes "work (a.py)" with a line.
static struct import_place place_of(struct import *import, char *name)
{
	struct import_place place = { .function = name };
	size_t length = strlen(name);
	if (length > 4 && fnmatch("_\\[[01ijk]]", name + length - 4, 0) == 0)
		name[length - 4] = '\0';
	char *colon = strrchr(name, ':');
	const char *file = strstr(name, " (");
	size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
	if (digits && digits < 10 && file && file < colon && strcmp(colon + 1 + digits, ")") == 0) {
		place.file = string_set_format(&import->texts, "%.*s", (int)(colon - file - 2), file + 2);
		place.line = strtoull(colon + 1, NULL, 10);
		memcpy(colon, ")", 2);
	}
	return place;
}

static uint32_t stack_of(struct import *import, char *frames)
{
	uint32_t stack = 0;
	for (char *name; (name = strsep(&frames, ";")) && !import_has_failed(import);)
		if (*name || (!stack && !frames))
			stack = import_stack(import, stack, import_frame(import, place_of(import, name)));
	return stack;
}

static void read_folded(struct import *import)
{
	struct input *input = import->input;
	struct weights weights = { 0 };
	uint64_t skipped = 0, first_skipped = 0;
	for (char *line; (line = input_line(input));) {
		if (is_remark(line))
			continue;
		line += strspn(line, " \t");
		double weight;
		size_t length = split(line, strlen(line), &weight);
		if (input->lacks_line_end && (!length || input->is_cut)) {
			import_cut_short(import, "its last line, %" PRIu64 ", is not whole", input->line);
		} else if (length) {
			line[length] = '\0';
			weights_add(&weights, stack_of(import, line), weight);
		} else if (!skipped++) {
			first_skipped = input->line;
		}
	}
	if (skipped)
		import_warn(import,
			    "%s:%" PRIu64 ": a line that does not end in a weight is left out (%" PRIu64 " in all)",
			    input->name, first_skipped, skipped);
	weights_finish(&weights, import, "counts");
}

const struct format folded_format = { "folded", recognises, read_folded };
