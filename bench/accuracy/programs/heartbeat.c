/* A progress thread ticks until it is told to stop. It lasts as long as the run, and sets none of it. */
#include "work.h"
#include <pthread.h>
#include <stdatomic.h>

WORK(compute)
WORK(redraw)
WAIT(tick)

static atomic_int finished;

static void *progress(void *unused)
{
	while (!finished) {
		tick(5000);
		redraw(100);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, progress, NULL);
	compute(600000);
	finished = 1;
	pthread_join(thread, NULL);
}
