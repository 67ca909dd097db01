#include "symbols/advice.h"

#include "base/memory.h"
#include "base/text.h"
#include "symbols/image.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define PACKAGE_LISTS "/var/lib/dpkg/info"

// /usr/lib and /lib are one folder, and a package may list a file under either.
static const char *without_usr(const char *path)
{
	return text_starts_with(path, "/usr/") ? path + strlen("/usr") : path;
}

static bool is_from_distribution(const char *path)
{
	path = without_usr(path);
	return text_starts_with(path, "/bin/") || text_starts_with(path, "/sbin/") || text_starts_with(path, "/lib/") ||
	       text_starts_with(path, "/lib64/") || text_starts_with(path, "/libexec/");
}

static bool list_holds(const char *list_name, const char *path)
{
	char *list_path = must_format(PACKAGE_LISTS "/%s", list_name);
	FILE *list = fopen(list_path, "re");
	free(list_path);
	if (!list)
		return false;
	char *line = NULL;
	size_t capacity = 0;
	bool is_found = false;
	while (!is_found && getline(&line, &capacity, list) > 0) {
		line[strcspn(line, "\n")] = '\0';
		is_found = strcmp(without_usr(line), without_usr(path)) == 0;
	}
	free(line);
	(void)fclose(list);
	return is_found;
}

// Reading every package's list would take longer than the rest of the naming. Most packages begin like their files,
// apart from any "lib", so only those are read, and the few that hold much-used files of other names.
static bool is_likely(const char *list_name, const char *file_name)
{
	static const char *const others[] = {
		"coreutils.", "libc6:", "binutils-", "cpp-", "gcc-", "g++-", "util-linux."
	};
	for (size_t i = 0; i < COUNT_OF(others); i++)
		if (text_starts_with(list_name, others[i]))
			return true;
	const char *package = list_name + (text_starts_with(list_name, "lib") ? 3 : 0);
	const char *file = file_name + (text_starts_with(file_name, "lib") ? 3 : 0);
	size_t length = strcspn(file, ".-_");
	return strncasecmp(package, file, length < 3 ? length : 3) == 0;
}

// The folder has thousands of files, so it is read once, for every module and thread.
static struct dirent **lists;
static int list_count;

static int is_list(const struct dirent *entry)
{
	const char *ending = strrchr(entry->d_name, '.');
	return ending && strcmp(ending, ".list") == 0;
}

static void find_lists(void)
{
	list_count = scandir(PACKAGE_LISTS, &lists, is_list, NULL);
}

// The Debian or Ubuntu package that holds the file, or NULL.
static char *find_package(const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, find_lists);
	for (int i = 0; i < list_count; i++) {
		const char *name = lists[i]->d_name;
		if (is_likely(name, strrchr(path, '/') + 1) && list_holds(name, path))
			return must_format("%.*s", (int)((strchr(name, ':') ?: strrchr(name, '.')) - name), name);
	}
	return NULL;
}

static char *advise_package(const char *path)
{
	char *package = find_package(path);
	if (!package)
		return must_strdup(
			"install the debug symbols of its package, or pass a folder with them as --symbols DIR");
	char *advice =
		must_format("install the package %s-%s", package, strcmp(package, "libc6") == 0 ? "dbg" : "dbgsym");
	free(package);
	return advice;
}

char *advice_for(const char *path, enum naming source)
{
	if (source == NAMING_LINES || strcmp(path, VDSO_PATH) == 0)
		return must_strdup("");
	if (source == NAMING_MISSING)
		return must_strdup(
			"its file is gone or has changed: pass a folder with the same build as --symbols DIR");
	if (is_from_distribution(path))
		return source == NAMING_EXPORTS ? advise_package(path) : must_strdup("");
	if (source == NAMING_SYMBOLS)
		return must_strdup("build it with -g for lines and inlined functions");
	return must_strdup(
		"build it with -g and do not strip it, or pass a folder with its debug file as --symbols DIR");
}
