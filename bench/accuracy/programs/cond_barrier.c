/* A barrier made of a mutex, a condition and a generation number. The last to arrive never waits. */
#include "team.h"
#include "work.h"

WORK(ocean)
WORK(air)
WAIT(checkpoint)

enum {
	PARTIES = 3
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;
static int arrived, generation;

static void meet(void)
{
	pthread_mutex_lock(&mutex);
	int own_generation = generation;
	if (++arrived == PARTIES) {
		arrived = 0;
		generation++;
		pthread_cond_broadcast(&released);
	}
	while (generation == own_generation)
		pthread_cond_wait(&released, &mutex);
	pthread_mutex_unlock(&mutex);
}

static void *component(void *rank)
{
	for (int step = 0; step < 60; step++) {
		if (rank_of(rank) == 0)
			ocean(6000 * size_of(step));
		else if (rank_of(rank) == 1)
			air(4000 * size_of(7 * step));
		else
			checkpoint(3000);
		meet();
	}
	return NULL;
}

int main(void)
{
	team_run(PARTIES, component);
}
