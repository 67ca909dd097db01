#include "cli/command.h"
#include "cli/record.h"
#include "cli/terminal.h"
#include "instrument/build.h"
#include "instrument/filter.h"
#include "load/load.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct build_options chosen;
static text_vec only, skipped;
static const char *trace_path;
static double hot_share = 0.01;

static const struct option_group options = OPTION_GROUP(
	"Options",
	{ "calls-only", 0, NULL, "count no basic blocks, which is cheaper", option_flag, &chosen.skips_blocks },
	{ "only", 0, "PATTERN", "count only these functions, or with file:PATTERN these files; may be repeated",
	  option_texts, &only },
	{ "skip", 0, "PATTERN", "do not count these; may be repeated", option_texts, &skipped },
	{ "from-trace", 0, "FILE", "count only what that recording found hot, without tiny leaves", option_text,
	  &trace_path },
	{ "hot", 0, "P%", "the least share of it that is hot, with callees (1%)", option_percent, &hot_share },
	{ "memory", 0, NULL, "trace memory, for taut deps and taut sharing; needs Clang", option_flag,
	  &chosen.traces_memory });

// Returns only if it fails.
static struct error *become_compiler(const struct build *build, int *status)
{
	execvp(*build->words.items, (char *const *)build->words.items);
	*status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	return error_from_errno(errno, "cannot run %s", *build->words.items);
}

static struct error *read_trace(struct filter *filter)
{
	struct model model;
	struct error *error = load_path(&model, trace_path, &(struct load_options){ 0 });
	if (error)
		return error_with_remedy(
			error, "give --from-trace a recording, by its absolute path if the build changes folders");
	error = filter_take_hot(filter, &model, hot_share);
	model_deinit(&model);
	return error;
}

static struct error *run_compiler(const struct build *build, int *status)
{
	pid_t child;
	int ending;
	int failure = posix_spawnp(&child, *build->words.items, NULL, NULL, (char *const *)build->words.items, environ);
	if (failure || waitpid(child, &ending, 0) < 0)
		return error_from_errno(failure ?: errno, "cannot run %s", *build->words.items);
	*status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
	return NULL;
}

static struct error *filter_output(struct filter *filter, const char *output)
{
	struct stat status;
	if (stat(output, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	struct filter_outcome outcome;
	struct error *error = filter_apply(filter, output, chosen.skips_blocks, &outcome);
	if (!error && !outcome.functions)
		print_warning(
			"the filters changed nothing, since %s is stripped or has no counted code; link it without -s",
			output);
	else if (!error)
		print_note("%s counts %zu of its %zu functions", output, outcome.kept, outcome.functions);
	return error;
}

static struct error *compile(const struct build *build, int *status)
{
	if (build->call.links && build->call.is_static)
		print_note("a static program cannot be measured; link it without -static");
	if (!build->call.links || !chosen.has_filter)
		return become_compiler(build, status);
	struct filter filter = { only.items, skipped.items, only.count, .skipped_count = skipped.count,
				 .keeps_bodies_whole = build_misplaces_hooks(build) };
	struct error *error = trace_path ? read_trace(&filter) : NULL;
	error = error ?: run_compiler(build, status);
	if (!error && *status == EXIT_DONE)
		error = filter_output(&filter, build->call.output);
	filter_deinit(&filter);
	return error;
}

static struct error *run(char **operands, int *status)
{
	if (!*operands)
		return error_as_usage(error_with_remedy(error_create("cc needs a compiler's command"),
							"write taut cc -- gcc -O2 -o program program.c"));
	chosen.has_filter = only.count || skipped.count || trace_path;
	if (chosen.traces_memory && chosen.has_filter)
		return error_as_usage(error_with_remedy(error_create("filters do not apply to --memory"),
							"build the other files without taut cc"));
	chosen.needs_block_hooks = trace_path != NULL;
	char *folder;
	struct error *error = record_find_runtime(&folder);
	if (error)
		return error;
	*strrchr(folder, '/') = '\0';
	chosen.library_folder = folder;
	struct build build;
	error = build_init(&build, operands, &chosen) ?: compile(&build, status);
	build_deinit(&build);
	free(folder);
	return error;
}

const struct command cc_command = {
	.name = "cc",
	.usage = "[options] -- COMPILER [ARGUMENT...]",
	.summary = "Build a program for exact measurement; then record it as usual",
	.description = "  taut cc -- gcc -O2 -o program program.c\n"
		       "  make CC='taut cc -- gcc'\n"
		       "  CC='taut cc -- clang' cmake -B build\n"
		       "The program runs normally without taut.",
	.groups = { &options },
	.runs_program = true,
	.run = run,
};
