// The parts that a build has only if their packages were there.
#include "record/checkup.h"

#include "base/memory.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>

static const struct part {
	const char *name, *gives, *packages;
	const char *files; // A pattern, in the runtime's folder. NULL for a part of the executable.
} parts[] = {
	{ "MPI", "recording of messages", "libmpich-dev or libopenmpi-dev", "libtaut-for-*" },
	{ "OTF2", "reading and writing of OTF2", "libopen-trace-format2-dev", NULL },
	{ "LLVM pass", "taut cc --memory", "g++, llvm-dev and clang (14 to 19)", "libtaut-pass-*.so" },
	{ "Java", "Java's methods and locks", "default-jdk-headless", "libtaut-jvm.so" },
	{ "bytecodes", "taut record --bytecodes", "default-jdk-headless and libasm-java", "taut-bytecodes.jar" },
	{ "JIT", "recording for taut jit", "default-jdk-headless, libexpat1-dev and libcapstone-dev",
	  "libtaut-jit.so" },
};

// What the part gives and with which files, or NULL if it is not there.
static char *find(const struct part *part, const char *folder)
{
	if (!part->files) {
#ifdef TAUT_HAS_OTF2
		return must_strdup(part->gives);
#else
		return NULL;
#endif
	}
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort);
	char *found = NULL;
	for (int i = 0; i < count; i++) {
		if (fnmatch(part->files, entries[i]->d_name, 0) == 0) {
			char *longer = must_format("%s%s %s", found ? found : part->gives, found ? " and" : ", by",
						   entries[i]->d_name);
			free(found);
			found = longer;
		}
		free(entries[i]);
	}
	free(entries);
	return found;
}

void checkup_add_parts(struct checkup *checkup, const char *runtime_path)
{
	char *folder = must_format("%.*s", (int)(strrchr(runtime_path, '/') - runtime_path), runtime_path);
	for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++) {
		struct check check = { part->name, VERDICT_OK, find(part, folder), NULL };
		if (!check.finding) {
			check.verdict = VERDICT_MISSING;
			check.finding = must_format("this build lacks %s", part->gives);
			check.remedy = must_format("install %s, then build taut in an empty folder", part->packages);
		}
		vec_push(&checkup->checks, check);
	}
	free(folder);
}
