// What --memory adds: the pass that was built for this Clang's version of LLVM.
#include "instrument/build.h"

#include <unistd.h>

struct error *build_add_memory_tracing(struct build *build)
{
	if (build->call.family != COMPILER_CLANG)
		return error_with_remedy(error_create("--memory needs Clang, and %s is GCC", *build->call.words),
					 "build with taut cc --memory -- clang");
	int version = build->call.major_version;
	const char *pass =
		string_set_format(&build->texts, "%s/libtaut-pass-%d.so", build->options->library_folder, version);
	if (access(pass, R_OK) != 0 && TAUT_PASS_VERSION > 0)
		return error_with_remedy(error_create("this taut's pass is for Clang %d, and %s is Clang %d",
						      TAUT_PASS_VERSION, *build->call.words, version),
					 "build with clang-%d", TAUT_PASS_VERSION);
	if (access(pass, R_OK) != 0)
		return error_with_remedy(
			error_create("this taut was built without its LLVM pass"),
			"install llvm-dev and clang, of a version from 14 to 19, and build taut again");
	build_add(build, "-fpass-plugin=%s", pass);
	// The pass takes names from the debug information, which the user's own level may leave out.
	build_add(build, "-g");
	// It finds variables by the calls that declare them, which each of these would replace.
	if (version >= 17) {
		build_add(build, "-Xclang");
		build_add(build, "-fexperimental-assignment-tracking=disabled");
	}
	if (version >= 19) {
		build_add(build, "-mllvm");
		build_add(build, "-experimental-debuginfo-iterators=false");
	}
	// Before glibc 2.34, dlsym is apart.
	if (build->call.links)
		build_add(build, "-ldl");
	return NULL;
}
