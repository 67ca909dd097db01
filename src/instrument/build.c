#include "instrument/build.h"

#include "base/memory.h"

#include <errno.h>
#include <unistd.h>

void build_add(struct build *build, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *word = must_vformat(format, arguments);
	va_end(arguments);
	vec_push(&build->words, string_set_intern(&build->texts, word));
	free(word);
}

struct error *build_link(struct build *build, const char *file)
{
	if (!build->call.links)
		return NULL;
	const char *path = string_set_format(&build->texts, "%s/%s", build->options->library_folder, file);
	if (access(path, R_OK) != 0)
		return error_with_remedy(error_from_errno(errno, "cannot read %s", path),
					 "keep lib/taut beside the folder of the taut executable");
	// As a plain input it would fall under the user's -x, and -Wl would split it at commas.
	build_add(build, "-Wl,--whole-archive");
	build_add(build, "-Xlinker");
	build_add(build, "%s", path);
	build_add(build, "-Wl,--no-whole-archive");
	return NULL;
}

static struct error *add_measurements(struct build *build)
{
	// Clang warns of a compiler's flag when it only links or assembles, and -Werror makes that fatal.
	if (build->call.family == COMPILER_CLANG)
		build_add(build, "-Qunused-arguments");
	if (!build->call.chooses_debug_level)
		build_add(build, "-g");
	return build->options->traces_memory ? build_add_memory_tracing(build) : build_add_counting(build);
}

struct error *build_init(struct build *build, char *const *words, const struct build_options *options)
{
	*build = (struct build){ .options = options };
	struct error *error = compiler_call_init(&build->call, words, &build->texts);
	for (; *words; words++)
		vec_push(&build->words, *words);
	if (!error && build->call.has_inputs)
		error = add_measurements(build);
	vec_push(&build->words, NULL);
	return error;
}

void build_deinit(struct build *build)
{
	vec_deinit(&build->words);
	string_set_deinit(&build->texts);
}
