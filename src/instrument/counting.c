// The compilers' own hooks, for calls and for basic blocks.
#include "instrument/build.h"

static void add_block_hooks(struct build *build)
{
	if (build->call.family == COMPILER_GCC) {
		build_add(build, "-fsanitize-coverage=trace-pc");
		return;
	}
	// Clang's driver would also link a sanitizer's runtime, which takes over the program's signals.
	static const char *const choices[] = { "type=2", "trace-pc", "no-prune" };
	for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
		build_add(build, "-Xclang");
		build_add(build, "-fsanitize-coverage-%s", choices[i]);
	}
}

struct error *build_add_counting(struct build *build)
{
	build_add(build, "-finstrument-functions");
	if (!build->options->skips_blocks)
		add_block_hooks(build);
	return build_link(build, "libtaut-hooks.a");
}
