// The files of a folder that are the traces of one run's ranks.
#pragma once

#include "base/string_set.h"
#include "format/reading.h"

// As its first `rank` record and its `run` say.
struct rank_file {
	const char *path, *host, *cpus;
	uint64_t number, size, job, unix_ns;
	uint64_t millicores, cpu_count;
};

struct rank_files {
	VEC(struct rank_file) list;     // By rank.
	uint64_t millicores, cpu_count; // On all hosts together; 0 if the files do not say.
	uint64_t first_unix_ns;
	char *first_warning;
	size_t warning_count;
	struct string_set texts;
};

// Refuses a folder without ranks, and one that mixes runs. Call rank_files_deinit() even after an error.
struct error *rank_files_init(struct rank_files *files, const char *folder);
void rank_files_deinit(struct rank_files *files);

// Takes over a warning about one of the files, which may be NULL.
void rank_files_warn(struct rank_files *files, char *warning);

// One text for all such warnings, for the caller to free; or NULL.
char *rank_files_warning(const struct rank_files *files);
