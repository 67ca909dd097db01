#include "load/cost_model.h"

#include "base/memory.h"
#include "load/formats/formats.h"
#include "load/formats/input.h"
#include "model/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\"'"
#define SEPARATORS SPACES ",;=:|"
#define MAX_PRICE 1e15

enum {
	MAX_NAME_BYTES = 64
};

// A closer match wins, wherever it stands in the file.
enum closeness {
	BY_NOTHING,
	BY_DEFAULT,
	BY_PATTERN,
	BY_FAMILY, // iload for iload_0.
	BY_NAME,
};

struct reading {
	struct prices *prices;
	enum closeness closeness[OPCODE_COUNT];
	bool is_time[OPCODE_COUNT];
	double hertz;
	bool has_lines;
};

static const struct unit {
	const char *name;
	double factor;
	bool is_time, is_rate;
} units[] = {
	{ "", 1, false, false },     { "cycle", 1, false, false }, { "cycles", 1, false, false },
	{ "ns", 1, true, false },    { "us", 1e3, true, false },   { "µs", 1e3, true, false },
	{ "ms", 1e6, true, false },  { "hz", 1, false, true },     { "khz", 1e3, false, true },
	{ "mhz", 1e6, false, true }, { "ghz", 1e9, false, true },
};

static char *trimmed(char *text, const char *unwanted)
{
	text += strspn(text, unwanted);
	for (size_t length = strlen(text); length && strchr(unwanted, text[length - 1]);)
		text[--length] = '\0';
	return text;
}

static struct error *parse_price(char *text, double *number, const struct unit **unit)
{
	size_t digits = strspn(text, "0123456789");
	size_t decimals = text[digits] == ',' ? strspn(text + digits + 1, "0123456789") : 0;
	if (decimals == 3 && *text != '0')
		return error_with_remedy(error_create("the comma in '%.20s' may mark thousands or decimals", text),
					 "leave it out, or write a point");
	if (decimals)
		text[digits] = '.';
	char *rest;
	*number = strtod(text, &rest);
	if (rest == text || !(*number >= 0 && *number <= MAX_PRICE))
		return error_with_remedy(error_create("'%.20s' is not a price", text),
					 "write one as in `iadd 1` or `idiv 12.5ns`");
	rest = trimmed(rest, SPACES);
	for (*unit = units; *unit < units + COUNT_OF(units); ++*unit)
		if (strcmp(rest, (*unit)->name) == 0)
			return NULL;
	return error_with_remedy(error_create("'%.20s' is not a unit", rest),
				 "give one price a line, in cycles, ns, us or ms");
}

static enum closeness closeness_of(const char *name, const char *opcode)
{
	size_t length = strlen(name);
	if (strcmp(name, opcode) == 0)
		return BY_NAME;
	if (strncmp(name, opcode, length) == 0 && opcode[length] == '_' &&
	    (isdigit(opcode[length + 1]) || opcode[length + 1] == 'm'))
		return BY_FAMILY;
	if (strcmp(name, "default") == 0 || strcmp(name, "*") == 0)
		return BY_DEFAULT;
	return fnmatch(name, opcode, 0) == 0 ? BY_PATTERN : BY_NOTHING;
}

static struct error *unknown_name(const char *name)
{
	struct shortlist shortlist = { .wanted = name };
	for (size_t i = 0; i < OPCODE_COUNT; i++)
		shortlist_offer(&shortlist, opcode_names[i]);
	char *list = shortlist_text(&shortlist);
	struct error *error = error_with_remedy(error_create("'%s' is not a bytecode", name), "the nearest: %s", list);
	free(list);
	shortlist_deinit(&shortlist);
	return error;
}

static struct error *set_price(struct reading *reading, const char *name, double cost, bool is_time)
{
	bool is_known = false;
	for (size_t i = 0; i < OPCODE_COUNT; i++) {
		enum closeness closeness = closeness_of(name, opcode_names[i]);
		is_known |= closeness != BY_NOTHING;
		if (!closeness || closeness < reading->closeness[i])
			continue;
		if (closeness == reading->closeness[i] && closeness != BY_PATTERN &&
		    (reading->prices->costs[i] != cost || reading->is_time[i] != is_time))
			return error_with_remedy(error_create("%s has another price already", name),
						 "keep one of them");
		reading->closeness[i] = closeness;
		reading->is_time[i] = is_time;
		reading->prices->costs[i] = cost;
		reading->prices->is_priced[i] = true;
	}
	return is_known ? NULL : unknown_name(name);
}

// A spreadsheet's first row names its columns.
static bool is_heading(const struct reading *reading, const char *name, const char *value)
{
	for (size_t i = 0; i < OPCODE_COUNT; i++)
		if (closeness_of(name, opcode_names[i]))
			return false;
	return !reading->has_lines && !strpbrk(value, "0123456789");
}

static struct error *read_line(struct reading *reading, char *line)
{
	line[strcspn(line, "#")] = '\0';
	for (char *at = line; *at; at++) {
		if (strncmp(at, "\u00a0", 2) == 0)
			at[0] = at[1] = ' ';
		*at = (char)tolower((unsigned char)*at);
	}
	char *value = trimmed(line, SEPARATORS), *name = strsep(&value, SEPARATORS);
	value = trimmed(value ?: name + strlen(name), SEPARATORS);
	if (strlen(name) > MAX_NAME_BYTES)
		name[MAX_NAME_BYTES] = '\0';
	if (!*name || is_heading(reading, name, value))
		return NULL;
	reading->has_lines = true;
	double number = 0;
	const struct unit *unit = units;
	struct error *error = parse_price(value, &number, &unit);
	if (error)
		return error;
	if ((strcmp(name, "clock") == 0) != unit->is_rate || (unit->is_rate && number * unit->factor < 1))
		return error_with_remedy(error_create("the clock, and only the clock, is a rate"),
					 "write it as in `clock 600MHz`");
	if (!unit->is_rate)
		return set_price(reading, name, number * unit->factor, unit->is_time);
	reading->hertz = number * unit->factor;
	return NULL;
}

static struct error *settle(const struct reading *reading, const char *name)
{
	struct prices *prices = reading->prices;
	bool has_times = false, has_cycles = false, has_any = false;
	for (size_t i = 0; i < OPCODE_COUNT; i++) {
		has_any |= prices->is_priced[i];
		has_times |= reading->is_time[i];
		has_cycles |= prices->costs[i] > 0 && !reading->is_time[i];
		if (reading->is_time[i] && reading->hertz > 0)
			prices->costs[i] *= reading->hertz / 1e9;
	}
	if (!has_any)
		return error_with_remedy(error_create("%s has no prices", name),
					 "write one a line, as in `iadd 1` or `default 2`");
	if (has_times && has_cycles && reading->hertz <= 0)
		return error_with_remedy(error_create("%s has prices both in cycles and in time", name),
					 "add a line such as `clock 600MHz`");
	prices->ns_per_cost = reading->hertz > 0 ? 1e9 / reading->hertz : has_times;
	return NULL;
}

struct error *cost_model_read(FILE *file, const char *name, struct prices *prices)
{
	*prices = (struct prices){ 0 };
	struct reading reading = { .prices = prices };
	struct input *input = formats_open_input(file, name);
	struct error *error = NULL;
	for (char *line; !error && (line = input_line(input));)
		error = read_line(&reading, line);
	if (error) {
		char *message = must_format("%s:%lu: %s", name, input->line, error->message);
		free(error->message);
		error->message = message;
	} else {
		error = input->error ?: settle(&reading, name);
		input->error = NULL;
	}
	input_destroy(input);
	return error;
}
