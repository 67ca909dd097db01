/* Two background threads never end: exit cuts one off at work and the other in a wait. */
#include "work.h"
#include <pthread.h>
#include <semaphore.h>

WORK(solve)
WORK(compact)

static sem_t never_posted;

static void *compactor(void *unused)
{
	for (;;)
		compact(3000);
	return unused;
}

static void *listener(void *unused)
{
	sem_wait(&never_posted);
	return unused;
}

int main(void)
{
	pthread_t thread;
	sem_init(&never_posted, 0, 0);
	pthread_create(&thread, NULL, compactor, NULL);
	pthread_detach(thread);
	pthread_create(&thread, NULL, listener, NULL);
	pthread_detach(thread);
	solve(350000);
}
