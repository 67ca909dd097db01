#include "export/export.h"

#include "base/memory.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/terminal.h"

#include <string.h>
#include <sys/stat.h>

static const struct export_format *format;
static const char *output;
static enum weight weight = WEIGHT_COUNT;

static struct error *list_formats(struct error *error)
{
	error_with_remedy(error, "choose from");
	for (size_t i = 0; export_formats[i]; i++)
		error_with_remedy(error, "%s%s %s", error->remedy, i ? "," : "", export_formats[i]->name);
	return error_as_usage(error);
}

static struct error *option_format(const char *text, void *value)
{
	const struct export_format *const *each = export_formats;
	while (*each && strcasecmp((*each)->name, text) != 0)
		each++;
	*(const struct export_format **)value = *each;
	return *each ? NULL : list_formats(error_create("'%s' is not a format", text));
}

static struct error *option_weight(const char *text, void *value)
{
	return weight_parse(text, value);
}

static const struct option_group options = OPTION_GROUP(
	"Options", { "format", 'f', "NAME", "the format to write", option_format, &format },
	{ "output", 'o', "OUT", "where to write it; - is standard output", option_text, &output },
	{ "time", 0, "KIND", "the weight in pprof, folded and speedscope: running (the default), waiting or critical",
	  option_weight, &weight });

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;
	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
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
	if (weight != WEIGHT_COUNT && !format->is_weighted)
		return error_as_usage(error_with_remedy(error_create("--time has no use with %s", format->name),
							"leave it out, or choose pprof, folded or speedscope"));
	struct model model;
	struct error *error = input_load(operands[0], &model);
	if (error)
		return error;
	vec_each(warning, &model.warnings)
		print_warning("%s", *warning);
	struct export_job job = { &model, answers_create(&model, NULL),
				  weight == WEIGHT_COUNT ? WEIGHT_RUNNING : weight };
	error = export_write(format, &job, output);
	answers_destroy(job.answers);
	model_deinit(&model);
	return error;
}

const struct command export_command = {
	.name = "export",
	.usage = "[FILE] --format NAME -o OUT",
	.summary = "Write a trace in another tool's format",
	.description = "  perfetto, chrome            a timeline: code, thread states, wake-ups and the critical path\n"
		       "  pprof, folded, speedscope   stacks, weighted by --time\n"
		       "  otf2                        a timeline with MPI's messages; OUT is a folder, or NAME.otf2\n"
		       "  coz                         live experiments, for Coz's viewer\n"
		       "  sqlite                      every table of taut sql",
	.groups = { &options, &range_options, &input_options },
	.max_operands = 1,
	.run = run,
};
