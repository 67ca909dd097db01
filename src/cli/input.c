#include "cli/input.h"

#include "analysis/needs.h"
#include "cli/command.h"
#include "load/load.h"

#include <errno.h>
#include <sys/stat.h>

const char *input_asker = "";
static text_vec symbol_folders;

const struct option_group input_options =
	OPTION_GROUP("Input", { "symbols", 0, "DIR", "a folder of debug files or unstripped binaries; may be repeated",
				option_texts, &symbol_folders });

static struct error *choose(struct load_options *options)
{
	*options = (struct load_options){ .symbol_folders = symbol_folders.items,
					  .symbol_folder_count = symbol_folders.count };
	struct error *error = output_check();
	if (!error)
		error = range_chosen(&options->from_ns, &options->to_ns);
	struct stat status;
	vec_each(folder, &symbol_folders)
		if (!error && stat(*folder, &status) != 0)
			error = error_with_remedy(error_from_errno(errno, "cannot read --symbols %s", *folder),
						  "name a folder of debug files");
	return error;
}

struct error *input_check(void)
{
	struct load_options options;
	return choose(&options);
}

struct error *input_load(const char *path, struct model *model)
{
	struct load_options options;
	struct error *error = choose(&options);
	if (error || (error = load_path(model, path ? path : DEFAULT_TRACE, &options)))
		return error;
	if ((error = needs_check(model, input_asker)))
		model_deinit(model);
	return error;
}

struct error *input_print_to(FILE *out, const char *path, asker *ask, text_printer *print_text)
{
	struct model model;
	struct error *error = input_load(path, &model);
	if (error)
		return error;
	struct answers *trace = answers_create(&model, NULL);
	struct answer answer = { 0 };
	error = ask(trace, &answer);
	if (!error)
		error = output_answer(out, &answer, print_text, (void *)path);
	answer_deinit(&answer);
	answers_destroy(trace);
	model_deinit(&model);
	return error;
}
