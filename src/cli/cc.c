#include "cli/command.h"
#include "cli/record.h"
#include "cli/terminal.h"
#include "instrument/build.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static struct build_options chosen;

static const struct option_group options =
	OPTION_GROUP("Options", { "calls-only", 0, NULL, "count no basic blocks, which is cheaper", option_flag, &chosen.skips_blocks },
		     { "memory", 0, NULL, "trace memory, for taut deps and taut sharing; needs Clang", option_flag,
		       &chosen.traces_memory });

// Returns only if it fails.
static struct error *become_compiler(const struct build *build, int *status)
{
	if (build->call.links && build->call.is_static)
		print_note("a static program cannot be measured; link it without -static");
	execvp(*build->words.items, (char *const *)build->words.items);
	*status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	return error_from_errno(errno, "cannot run %s", *build->words.items);
}

static struct error *run(char **operands, int *status)
{
	if (!*operands)
		return error_as_usage(error_with_remedy(error_create("cc needs a compiler's command"),
							"write taut cc -- gcc -O2 -o program program.c"));
	char *folder;
	struct error *error = record_find_runtime(&folder);
	if (error)
		return error;
	*strrchr(folder, '/') = '\0';
	chosen.library_folder = folder;
	struct build build;
	error = build_init(&build, operands, &chosen) ?: become_compiler(&build, status);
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
