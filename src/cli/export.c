#include "export/export.h"

#include "base/memory.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/terminal.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static const struct export_format *format;
static const char *output;

static struct error *list_formats(struct error *error)
{
	error_with_remedy(error, "choose from");
	for (const struct export_format *each = export_formats; each->name; each++)
		error_with_remedy(error, "%s%s %s", error->remedy, each == export_formats ? "" : ",", each->name);
	return error_as_usage(error);
}

static struct error *option_format(const char *text, void *value)
{
	const struct export_format *each = export_formats;
	while (each->name && strcmp(each->name, text) != 0)
		each++;
	*(const struct export_format **)value = each;
	return each->name ? NULL : list_formats(error_create("'%s' is not a format", text));
}

static const struct option_group options =
	OPTION_GROUP("Options", { "format", 'f', "NAME", "the format to write", option_format, &format },
		     { "output", 'o', "OUT", "where to write it; - is standard output", option_text, &output });

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;
	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

// Through a temporary file, so that a trace which the format refuses costs no earlier export.
static struct error *write_file(const struct model *model)
{
	FILE *draft = tmpfile();
	if (!draft)
		return error_from_errno(errno, "cannot make a temporary file");
	struct error *error = format->write(model, draft);
	bool is_whole = !ferror(draft) && fseek(draft, 0, SEEK_SET) == 0;
	FILE *out = !error && is_whole ? fopen(output, "wbe") : NULL;
	char buffer[1 << 16];
	for (size_t count; out && is_whole && (count = fread(buffer, 1, sizeof buffer, draft));)
		is_whole = fwrite(buffer, 1, count, out) == count;
	if (!error && (!out || (fclose(out) != 0) | !is_whole))
		error = error_with_remedy(error_from_errno(errno, "cannot write %s", output),
					  "name another file with -o");
	fclose(draft);
	return error;
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	if (!format)
		return list_formats(error_create("export needs a --format"));
	if (!output)
		return error_as_usage(error_with_remedy(error_create("export needs a place to write"), "give -o OUT"));
	if (is_same_file(operands[0] ? operands[0] : DEFAULT_TRACE, output))
		return error_as_usage(
			error_with_remedy(error_create("%s is the trace itself", output), "name another file with -o"));
	struct model model;
	struct error *error = input_load(operands[0], &model);
	if (error)
		return error;
	vec_each(warning, &model.warnings)
		print_warning("%s", *warning);
	error = strcmp(output, "-") == 0 ? format->write(&model, stdout) : write_file(&model);
	model_deinit(&model);
	return error;
}

const struct command export_command = {
	.name = "export",
	.usage = "[FILE] --format NAME -o OUT",
	.summary = "Write a trace in another tool's format",
	.description = "  taut export --format coz -o profile.coz     live experiments, for Coz's viewer",
	.groups = { &options, &range_options, &input_options },
	.max_operands = 1,
	.run = run,
};
