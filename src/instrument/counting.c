// The compilers' own hooks, for calls and for basic blocks.
#include "instrument/build.h"

#include <string.h>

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

// Each name is one of those in src/runtime/hooks/. The stand-ins go before the user's libraries, so that the linker
// still takes the allocator from the same one.
static struct error *wrap_allocator(struct build *build, const char *archive, const char *names)
{
	size_t count = build->words.count;
	build_add(build, "-Wl,%s", names);
	struct error *error = build_link(build, archive);
	for (size_t moved = build->words.count - count; moved; moved--) {
		const char **first = build->words.items + build->call.program_words, *last = *vec_last(&build->words);
		memmove(first + 1, first, (size_t)(vec_last(&build->words) - first) * sizeof *first);
		*first = last;
	}
	return error;
}

static struct error *add_heap_hooks(struct build *build)
{
	const struct compiler_call *call = &build->call;
	if (!call->links || call->is_static || call->chooses_own_runtime)
		return NULL;
	struct error *error =
		wrap_allocator(build, "libtaut-heap.a",
			       "--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free,--wrap=aligned_alloc,"
			       "--wrap=posix_memalign,--wrap=strdup,--wrap=strndup");
	if (error || !call->is_for_cxx)
		return error;
	return wrap_allocator(build, "libtaut-new.a",
			      "--wrap=_Znwm,--wrap=_Znam,--wrap=_ZdlPv,--wrap=_ZdaPv,--wrap=_ZdlPvm,--wrap=_ZdaPvm");
}

bool build_misplaces_hooks(const struct build *build)
{
	return build->call.family == COMPILER_GCC && build->call.major_version >= 13;
}

struct error *build_add_counting(struct build *build)
{
	build_add(build, "-finstrument-functions");
	// The runtime tells which calls are open from the stack pointer, which must not rise between a function's
	// hooks.
	if (build->call.family == COMPILER_GCC) {
		build_add(build, "-fno-defer-pop");
		build_add(build, "-fno-partial-inlining");
	}
	if (build->options->has_filter && build_misplaces_hooks(build))
		build_add(build, "-fno-inline");
	if (!build->options->skips_blocks || build->options->needs_block_hooks)
		add_block_hooks(build);
	return add_heap_hooks(build) ?: build_link(build, "libtaut-hooks.a");
}
