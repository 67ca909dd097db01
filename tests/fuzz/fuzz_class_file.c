// The input is a Java class file. The rewriter is part of the agent, which no program can link, so it is compiled here.
#if __has_include(<classfile_constants.h>)
// NOLINTBEGIN(bugprone-suspicious-include)
#include "runtime/jvm/rewrite/class_file.c"
#include "runtime/jvm/rewrite/code.c"
#include "runtime/jvm/rewrite/plan.c"
#include "runtime/jvm/rewrite/rewrite.c"
// NOLINTEND(bugprone-suspicious-include)

static uint32_t take_sites(uint32_t count)
{
	return count < SITE_LIMIT;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
	uint8_t *once = rewrite_class(bytes, &size_bytes, take_sites, size_bytes % 2);
	if (once && rewrite_class(once, &size_bytes, take_sites, false))
		abort();
	free(once);
	return 0;
}
#else
int LLVMFuzzerTestOneInput(const void *bytes, unsigned long size_bytes)
{
	return (void)bytes, (void)size_bytes, 0;
}
#endif
