/* The hottest function is worth nothing; what matters uses no CPU at all. */
#include "work.h"
#include <pthread.h>
#include <semaphore.h>

WORK(animate)
WORK(decode)
WAIT(download)

static sem_t start, done;

static void *spinner(void *unused)
{
	for (int n = 50 * setting("LENGTH", 1); n > 0; n--) {
		sem_wait(&start);
		animate(5000);
		sem_post(&done);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;
	sem_init(&start, 0, 0);
	sem_init(&done, 0, 0);
	pthread_create(&thread, NULL, spinner, NULL);
	for (int n = 50 * setting("LENGTH", 1); n > 0; n--) {
		sem_post(&start);
		download(10000);
		decode(2000);
		sem_wait(&done);
		PROGRESS();
	}
	pthread_join(thread, NULL);
}
