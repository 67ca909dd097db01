/* Two threads meet at a barrier; in each step one of them has extra work. */
#include "work.h"
#include <pthread.h>

WORK(interior)
WORK(boundary)
WORK(checksum)

static pthread_barrier_t step_done;

static void *solver(void *rank)
{
	for (int step = 0, n = 100 * setting("LENGTH", 1); step < n; step++) {
		interior(3000);
		if (step % 2 == (int)(uintptr_t)rank)
			boundary(3000);
		else
			checksum(1200);
		pthread_barrier_wait(&step_done);
		if (!rank)
			PROGRESS();
	}
	return NULL;
}

int main(void)
{
	pthread_t other;
	pthread_barrier_init(&step_done, NULL, 2);
	pthread_create(&other, NULL, solver, (void *)1);
	solver(NULL);
	pthread_join(other, NULL);
}
