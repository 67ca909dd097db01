#include "cli/options.h"

#include "base/duration.h"
#include "base/nearest.h"
#include "cli/command.h"
#include "cli/terminal.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <string.h>

enum {
	FIRST_LONG_ONLY = 256, // getopt_long() answers with this plus the row's index for an option without a letter.
	HELP_INDENT = 26
};

typedef VEC(const struct option_row *) row_vec;

struct error *option_flag(const char *text, void *value)
{
	(void)text;
	*(bool *)value = true;
	return NULL;
}

struct error *option_text(const char *text, void *value)
{
	*(const char **)value = text;
	return *text ? NULL : error_create("its value is empty");
}

struct error *option_texts(const char *text, void *value)
{
	vec_push((text_vec *)value, text);
	return NULL;
}

struct error *option_count(const char *text, void *value)
{
	char *end;
	errno = 0;
	long long count = strtoll(text, &end, 10);
	if (errno || *end || count < 1 || count > INT32_MAX)
		return error_create("'%s' is not a whole number from 1 to %d", text, INT32_MAX);
	*(int64_t *)value = count;
	return NULL;
}

struct error *option_duration(const char *text, void *value)
{
	if (duration_parse(text, value))
		return NULL;
	return error_with_remedy(error_create("'%s' is not a time", text),
				 "give a number and a unit, such as 1.5s or 200ms");
}

struct error *option_percent(const char *text, void *value)
{
	char *end;
	double percent = strtod(text, &end);
	const char *rest = end + strspn(end, " ");
	if (end == text || (*rest && strcmp(rest, "%") != 0) || !isfinite(percent) || percent < 0)
		return error_with_remedy(error_create("'%s' is not a percentage", text),
					 "write it as in 25%% or 2.5%%");
	*(double *)value = percent / 100;
	return NULL;
}

static const char *divider; // Its word.
static size_t before_divider = SIZE_MAX;

struct error *option_divider(const char *text, void *value)
{
	(void)text;
	(void)value;
	return divider ? error_create("it may be given only once") : NULL;
}

size_t options_before_divider(void)
{
	return before_divider;
}

static const struct option_row help_row = { "help", 'h', NULL, "show this help", NULL, NULL };

static row_vec rows_of(const struct command *command)
{
	row_vec rows = { 0 };
	for (size_t i = 0; i < MAX_OPTION_GROUPS && command->groups[i]; i++)
		for (const struct option_row *row = command->groups[i]->rows; row->name; row++)
			vec_push(&rows, row);
	vec_push(&rows, &help_row);
	return rows;
}

static int code_of(const row_vec *rows, size_t index)
{
	return rows->items[index]->letter ? rows->items[index]->letter : FIRST_LONG_ONLY + (int)index;
}

static const struct option_row *row_with_code(const row_vec *rows, int code)
{
	for (size_t i = 0; i < rows->count; i++)
		if (code_of(rows, i) == code)
			return rows->items[i];
	return NULL;
}

// getopt_long() has refused `word`, leaving in optopt the option's code if it knew it, else the letter, else 0.
static struct error *refusal(const struct command *command, const row_vec *rows, const char *word)
{
	const struct option_row *row = row_with_code(rows, optopt);
	if (row && row->argument)
		return error_with_remedy(error_create("--%s needs a value", row->name), "write --%s %s", row->name,
					 row->argument);
	if (row)
		return error_create("--%s takes no value", row->name);
	char typed[64] = { '-', (char)optopt };
	if (!optopt)
		snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word, "="), word);
	struct nearest nearest = { .typed = typed + strspn(typed, "-") };
	vec_each(candidate, rows)
		nearest_offer(&nearest, (*candidate)->name);
	struct error *error = error_create("%s has no option %s", command->name, typed);
	if (nearest.name)
		return error_with_remedy(error, "did you mean --%s?", nearest.name);
	return error_with_remedy(error, "see taut %s --help", command->name);
}

static struct error *store(const struct option_row *row, const char *text)
{
	struct error *cause = row->parse(text, row->value);
	if (!cause)
		return NULL;
	struct error *error = error_create("--%s: %s", row->name, cause->message);
	if (cause->remedy)
		error_with_remedy(error, "%s", cause->remedy);
	error_destroy(cause);
	return error;
}

static int next_option(const struct command *command, int argc, char **argv, const char *letters,
		       const struct option *longs)
{
	if (command->takes_three_dashes && optind < argc && strcmp(argv[optind], "---") == 0)
		argv[optind]++;
	return getopt_long(argc, argv, letters, longs, NULL);
}

// getopt_long() has moved the operands to the end, and kept their order.
static size_t count_before_divider(const text_vec *typed, char **operands)
{
	size_t count = 0;
	for (const char **word = typed->items; *word != divider; word++)
		count += *word == operands[count];
	return count;
}

struct error *options_parse(const struct command *command, int argc, char **argv, char ***operands, bool *wants_help)
{
	row_vec rows = rows_of(command);
	VEC(struct option) longs = { 0 };
	VEC(char) letters = { 0 };
	if (command->runs_program)
		vec_push(&letters, '+');
	for (size_t i = 0; i < rows.count; i++) {
		const struct option_row *row = rows.items[i];
		vec_push(&longs, (struct option){ row->name, row->argument != NULL, NULL, code_of(&rows, i) });
		if (row->letter)
			vec_push(&letters, row->letter);
		if (row->letter && row->argument)
			vec_push(&letters, ':');
	}
	vec_push(&longs, (struct option){ 0 });
	vec_push(&letters, '\0');

	struct error *error = NULL;
	text_vec typed = { 0 };
	for (int i = 0; i < argc; i++)
		vec_push(&typed, argv[i]);
	opterr = 0;
	for (int code;
	     !error && !*wants_help && (code = next_option(command, argc, argv, letters.items, longs.items)) >= 0;) {
		const struct option_row *row = row_with_code(&rows, code);
		if (row == &help_row)
			*wants_help = true;
		else
			error = row ? store(row, optarg) : refusal(command, &rows, argv[optind - 1]);
		divider = row && row->parse == option_divider ? argv[optind - 1] : divider;
	}
	*operands = argv + optind;
	if (divider && typed.count)
		before_divider = count_before_divider(&typed, *operands);
	vec_deinit(&typed);
	if (!error && !*wants_help && !command->runs_program && argc - optind > command->max_operands)
		error = error_with_remedy(
			error_create("%s did not expect '%s'", command->name, argv[optind + command->max_operands]),
			"write taut %s %s", command->name, command->usage);
	vec_deinit(&letters);
	vec_deinit(&longs);
	vec_deinit(&rows);
	return error ? error_as_usage(error) : NULL;
}

static void write_row_help(FILE *out, const struct option_row *row)
{
	int column = row->letter ? fprintf(out, "  -%c, ", row->letter) : fprintf(out, "      ");
	column += fprintf(out, "--%s%s%s", row->name, row->argument ? " " : "", row->argument ? row->argument : "");
	if (column + 2 > HELP_INDENT) {
		fputc('\n', out);
		column = 0;
	}
	fprintf(out, "%*s", HELP_INDENT - column, "");
	terminal_write_wrapped(out, row->help, HELP_INDENT);
}

void options_write_help(FILE *out, const struct command *command)
{
	const char *title = "";
	for (size_t i = 0; i < MAX_OPTION_GROUPS && command->groups[i]; i++) {
		const struct option_group *group = command->groups[i];
		if (strcmp(group->title, title) != 0)
			fprintf(out, "\n%s%s%s\n", style(out, STYLE_BOLD), group->title, style(out, STYLE_PLAIN));
		title = group->title;
		for (const struct option_row *row = group->rows; row->name; row++)
			write_row_help(out, row);
	}
	fputc('\n', out);
	write_row_help(out, &help_row);
}
