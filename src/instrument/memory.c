// What --memory adds.
#include "instrument/build.h"

struct error *build_add_memory_tracing(struct build *build)
{
	if (build->call.family != COMPILER_CLANG)
		return error_with_remedy(error_create("--memory needs Clang, and %s is GCC", *build->call.words),
					 "build with taut cc --memory -- clang");
	return error_with_remedy(error_create("this taut was built without its LLVM pass"),
				 "install llvm-dev, and build taut again");
}
