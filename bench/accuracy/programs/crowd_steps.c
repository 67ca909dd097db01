/* Many threads in barrier steps, with a serial part in each step. */
#include "team.h"
#include "work.h"

WORK(relax)
WORK(exchange)

static pthread_barrier_t step_done;

static void *solver(void *rank)
{
	for (int step = 0, steps = 12 * setting("LENGTH", 1); step < steps; step++) {
		relax(6000 * size_of(100 * step + rank_of(rank)));
		pthread_barrier_wait(&step_done);
		if (!rank)
			exchange(7000);
		pthread_barrier_wait(&step_done);
	}
	return NULL;
}

int main(void)
{
	int threads = setting("THREADS", 8);
	pthread_barrier_init(&step_done, NULL, threads);
	team_run(threads, solver);
}
