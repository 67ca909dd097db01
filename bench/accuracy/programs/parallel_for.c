/* Rounds of a parallel loop on workers that persist, with a serial step between rounds and one long chunk in each. */
#include "team.h"
#include "work.h"
#include <stdbool.h>

WORK(plan)
WORK(long_chunk)
WORK(chunk)

enum {
	CHUNKS = 10
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t round_begun = PTHREAD_COND_INITIALIZER, round_ended = PTHREAD_COND_INITIALIZER;
static int next_chunk = CHUNKS, unfinished;
static bool is_closed;

static void *worker(void *unused)
{
	pthread_mutex_lock(&mutex);
	while (!is_closed) {
		if (next_chunk == CHUNKS) {
			pthread_cond_wait(&round_begun, &mutex);
			continue;
		}
		int own_chunk = next_chunk++;
		pthread_mutex_unlock(&mutex);
		if (own_chunk == 0)
			long_chunk(9000);
		else
			chunk(1800 * size_of(own_chunk));
		pthread_mutex_lock(&mutex);
		if (--unfinished == 0)
			pthread_cond_signal(&round_ended);
	}
	pthread_mutex_unlock(&mutex);
	return unused;
}

int main(void)
{
	struct team workers;
	team_start(&workers, setting("WORKERS", 2), worker);
	for (int rounds_left = 22; rounds_left > 0; rounds_left--) {
		plan(4000);
		pthread_mutex_lock(&mutex);
		next_chunk = 0;
		unfinished = CHUNKS;
		pthread_cond_broadcast(&round_begun);
		while (unfinished > 0)
			pthread_cond_wait(&round_ended, &mutex);
		is_closed = rounds_left == 1;
		pthread_mutex_unlock(&mutex);
	}
	pthread_cond_broadcast(&round_begun);
	team_join(&workers);
}
