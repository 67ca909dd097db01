/* A new detached thread for each task, at most three at a time. */
#include "work.h"
#include <pthread.h>
#include <semaphore.h>

WORK(accept_task)
WORK(evaluate)
WAIT(commit)

enum {
	AT_ONCE = 3
};

static sem_t vacancies;

static void *task(void *number)
{
	evaluate(2000 * size_of((uintptr_t)number));
	commit(7000 * size_of(7 * (uintptr_t)number));
	sem_post(&vacancies);
	return NULL;
}

int main(void)
{
	sem_init(&vacancies, 0, AT_ONCE);
	for (uintptr_t i = 0; i < 120; i++) {
		pthread_t thread;
		accept_task(1500);
		sem_wait(&vacancies);
		pthread_create(&thread, NULL, task, (void *)i);
		pthread_detach(thread);
	}
	for (int i = 0; i < AT_ONCE; i++)
		sem_wait(&vacancies);
}
