/* Six clients share two connections, counted by a semaphore. The time goes in waiting for a server. */
#include "team.h"
#include "work.h"
#include <semaphore.h>

WORK(prepare)
WAIT(query)

static sem_t connections;

static void *client(void *rank)
{
	for (int i = 1000 * rank_of(rank), end = i + 32; i < end; i++) {
		prepare(1200 * size_of(i));
		sem_wait(&connections);
		query(4000 * size_of(3 * i));
		sem_post(&connections);
	}
	return NULL;
}

int main(void)
{
	sem_init(&connections, 0, 2);
	team_run(6, client);
}
