#include "format/folder_files.h"

#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

enum {
	MAX_CPUS = 8192
};

struct peek {
	struct rank_files *files;
	struct rank_file file;
	bool is_rank;
};

static struct error *peek_at_record(void *context, const struct record *record)
{
	struct peek *peek = context;
	if (record->kind == RECORD_RUN) {
		peek->file.millicores = MIN(record->run.millicores, 1000 * MAX_CPUS);
		peek->file.cpu_count = MIN(record->run.cpus, MAX_CPUS);
	}
	if (record->kind != RECORD_RANK)
		return NULL;
	peek->is_rank = true;
	peek->file.host = string_set_intern(&peek->files->texts, record->rank.host);
	peek->file.cpus = string_set_intern(&peek->files->texts, record->rank.cpus);
	peek->file.number = record->rank.number;
	peek->file.size = record->rank.size;
	peek->file.job = record->rank.job;
	peek->file.unix_ns = record->rank.unix_ns;
	return error_create("read far enough");
}

// People keep logs and notes beside their traces, so only a file that is named like one is missed.
static void add_file(struct rank_files *files, const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return;
	struct peek peek = { .files = files, .file.path = path };
	char *warning = NULL;
	struct error *error = trace_read_path(path, peek_at_record, &peek, &warning);
	if (peek.is_rank)
		vec_push(&files->list, peek.file);
	else if (!error)
		rank_files_warn(files, must_format("%s is left out, since it is not the trace of a rank", path));
	else if (fnmatch("*.taut", path, 0) == 0 || strncmp(basename(path), "rank", strlen("rank")) == 0)
		rank_files_warn(files, must_format("a file is left out: %s", error->message));
	error_destroy(error);
	free(warning);
}

static int is_current(const struct dirent *entry)
{
	static const char *const patterns[] = { ".*", "*.old", "*.old.[0-9]*", "*~" };
	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (fnmatch(patterns[i], entry->d_name, 0) == 0)
			return false;
	return true;
}

static int compare_files(const void *left, const void *right)
{
	const struct rank_file *a = left;
	const struct rank_file *b = right;
	return a->number != b->number ? COMPARE(a->number, b->number) : strcmp(a->path, b->path);
}

static struct error *check_one_run(const struct rank_files *files, const char *folder)
{
	const struct rank_file *first = files->list.items;
	for (const struct rank_file *file = first + 1; file <= vec_last(&files->list); file++) {
		bool is_twice = file->number == file[-1].number;
		if (!is_twice && file->job == first->job && file->size == first->size)
			continue;
		const struct rank_file *other = is_twice ? file - 1 : first;
		return error_with_remedy(error_create("%s mixes runs: %s and %s are %s", folder, basename(other->path),
						      basename(file->path),
						      is_twice ? "traces of the same rank"
						      : file->size != first->size
							      ? "from runs with different numbers of ranks"
							      : "from different runs of the launcher"),
					 "keep the files of one run in it, or record again into a new folder");
	}
	return NULL;
}

// Ranks on one host may share CPUs, and a quota.
static void count_cores(struct rank_files *files)
{
	struct map cpus = { 0 };
	struct map counts = { 0 };
	struct map quotas = { 0 };
	vec_each(file, &files->list) {
		uint64_t host = (uintptr_t)file->host;
		size_t before = cpus.count;
		for (char *next = (char *)file->cpus; *next; next += *next != '\0') {
			uint64_t first = strtoul(next, &next, 10);
			uint64_t last = *next == '-' ? strtoul(next + 1, &next, 10) : first;
			for (uint64_t cpu = first; cpu <= last && cpu < MAX_CPUS && cpus.count - before < MAX_CPUS;
			     cpu++)
				map_set(&cpus, host, cpu, 1);
		}
		map_add(&counts, host, 0, cpus.count - before);
		if (file->millicores < 1000 * file->cpu_count)
			map_set(&quotas, host, 0, file->millicores);
	}
	map_each(host, &counts)
		files->millicores += MIN(1000 * host->value, map_get(&quotas, host->a, 0) ?: UINT64_MAX);
	files->cpu_count = cpus.count;
	map_deinit(&cpus);
	map_deinit(&counts);
	map_deinit(&quotas);
}

struct error *rank_files_init(struct rank_files *files, const char *folder)
{
	*files = (struct rank_files){ .first_unix_ns = UINT64_MAX };
	struct dirent **entries;
	int count = scandir(folder, &entries, is_current, versionsort);
	if (count < 0)
		return error_from_errno(errno, "cannot read the folder %s", folder);
	const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
	for (int i = 0; i < count; i++) {
		add_file(files, string_set_format(&files->texts, "%s%s%s", folder, slash, entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	if (!files->list.count)
		return error_with_remedy(error_create("%s is a folder, and holds no trace of an MPI rank", folder),
					 "name a trace file in it");
	vec_sort(&files->list, compare_files);
	vec_each(file, &files->list)
		files->first_unix_ns = MIN(files->first_unix_ns, file->unix_ns ?: UINT64_MAX);
	count_cores(files);
	return check_one_run(files, folder);
}

void rank_files_deinit(struct rank_files *files)
{
	vec_deinit(&files->list);
	free(files->first_warning);
	string_set_deinit(&files->texts);
}

void rank_files_warn(struct rank_files *files, char *warning)
{
	if (warning && !files->warning_count++)
		files->first_warning = warning;
	else
		free(warning);
}

char *rank_files_warning(const struct rank_files *files)
{
	if (files->warning_count > 1)
		return must_format("%s (and %zu more of the folder's files have faults)", files->first_warning,
				   files->warning_count - 1);
	return files->first_warning ? must_strdup(files->first_warning) : NULL;
}
