#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
	MAX_HELPERS = 63
};

struct jobs {
	void (*job)(void *context, size_t index);
	void *context;
	size_t count;
	atomic_size_t next;
};

static _Thread_local bool in_job;

static void *take_jobs(void *argument)
{
	struct jobs *jobs = argument;
	bool was_in_job = in_job;
	in_job = was_in_job || jobs->count > 1;
	// Relaxed: the counter only deals out numbers; pthread_create and pthread_join order the data.
	for (size_t index; (index = atomic_fetch_add_explicit(&jobs->next, 1, memory_order_relaxed)) < jobs->count;)
		jobs->job(jobs->context, index);
	in_job = was_in_job;
	return NULL;
}

void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context)
{
	struct jobs jobs = { .job = job, .context = context, .count = count };
	cpu_set_t allowed;
	size_t cores = !in_job && sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
	pthread_t helpers[MAX_HELPERS];
	size_t started = 0;
	while (started + 1 < cores && started + 1 < count && started < MAX_HELPERS &&
	       pthread_create(&helpers[started], NULL, take_jobs, &jobs) == 0)
		started++;
	take_jobs(&jobs);
	while (started)
		pthread_join(helpers[--started], NULL);
}
