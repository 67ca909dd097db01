#include "runtime/mpi/job.h"

#include "base/map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	MAX_ANCESTORS = 8,
	MAX_TEXT_BYTES = 512
};

static uint64_t hash_text(uint64_t hash, const char *text)
{
	for (; text && *text; text++)
		hash = map_hash(hash, (unsigned char)*text);
	return hash;
}

// Returns the number of bytes read. Two zero bytes follow them.
static size_t read_about(long pid, const char *name, char text[MAX_TEXT_BYTES])
{
	snprintf(text, MAX_TEXT_BYTES, "/proc/%ld/%s", pid, name);
	FILE *file = fopen(text, "re");
	size_t size_bytes = file ? fread(text, 1, MAX_TEXT_BYTES - 2, file) : 0;
	text[size_bytes] = text[size_bytes + 1] = '\0';
	if (file)
		fclose(file);
	return size_bytes;
}

// MPICH's launcher puts no id in the environment, but tells its proxy on each host the one address to report to.
static uint64_t hydra_id(void)
{
	char text[MAX_TEXT_BYTES];
	long pid = getppid();
	for (int depth = 0; depth < MAX_ANCESTORS && pid > 1; depth++) {
		const char *end = text + read_about(pid, "cmdline", text);
		for (const char *word = text; word < end; word += strlen(word) + 1)
			if (strcmp(word, "--control-port") == 0)
				return hash_text(0, word + strlen(word) + 1);
		read_about(pid, "status", text);
		const char *parent = strstr(text, "\nPPid:");
		pid = parent ? strtol(parent + strlen("\nPPid:"), NULL, 10) : 0;
	}
	return 0;
}

uint64_t job_id(void)
{
	return hash_text(0, getenv("PMIX_NAMESPACE")) ?: hydra_id()
		       ?: hash_text(hash_text(0, getenv("SLURM_JOB_ID")), getenv("SLURM_STEP_ID"));
}
