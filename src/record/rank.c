#include "record/rank.h"

#include "base/memory.h"
#include "record/clock.h"
#include "record/proc.h"
#include "runtime/mpi/job.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

bool rank_find_own(struct launched_rank *rank)
{
	// A shell that srun has started is a step of one task.
	return preload_find_rank(environ, rank) && (rank->size != 1 || !getenv("SLURM_STEP_ID"));
}

struct error *rank_prepare_file(const char *folder, const struct launched_rank *rank, char **path)
{
	struct stat status;
	bool exists = stat(folder, &status) == 0;
	if (exists && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
		*path = must_strdup(folder);
		return NULL;
	}
	if (exists && S_ISREG(status.st_mode)) {
		// If another rank was quicker, this fails: no folder can be renamed over a file.
		char *old = must_format("%s.old", folder);
		rename(folder, old);
		free(old);
	}
	if (mkdir(folder, S_IRWXU) != 0 && errno != EEXIST)
		return error_with_remedy(error_from_errno(errno, "cannot make the folder %s", folder),
					 "name another with -o");
	*path = must_format("%s/rank-%lu.taut", folder, rank->number);
	return NULL;
}

void rank_put(struct tracker *tracker, struct record_rank rank)
{
	static const char key[] = "\nCpus_allowed_list:\t";
	struct utsname system;
	uname(&system);
	char *status = proc_read(NULL, "/proc/self/status");
	char *cpus = status ? strstr(status, key) : NULL;
	rank.host = system.nodename;
	rank.cpus = cpus ? strtok(cpus + strlen(key), "\n") : NULL;
	tracker_put(tracker, &(struct record){ .kind = RECORD_RANK, .rank = rank });
	free(status);
}

void rank_put_own(struct tracker *tracker)
{
	struct launched_rank own;
	if (!rank_find_own(&own))
		return;
	struct timespec wall;
	clock_gettime(CLOCK_REALTIME, &wall);
	int64_t unix_ns = wall.tv_sec * SECOND_NS + wall.tv_nsec - tracker_time_ns(tracker, clock_monotonic_ns());
	rank_put(tracker,
		 (struct record_rank){
			 .number = own.number, .size = own.size, .job = job_id(), .unix_ns = (uint64_t)unix_ns });
}
