/* The main thread waits until a count reaches zero. Only the last loader signals, and all go on working after it. */
#include "team.h"
#include "work.h"

WORK(load_index)
WAIT(load_remote)
WORK(warm_cache)
WORK(serve)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t all_loaded = PTHREAD_COND_INITIALIZER;
static int loading;

static void *loader(void *rank)
{
	if (rank)
		load_remote(14000);
	else
		load_index(24000);
	pthread_mutex_lock(&mutex);
	if (--loading == 0)
		pthread_cond_signal(&all_loaded);
	pthread_mutex_unlock(&mutex);
	if (!rank)
		warm_cache(9000);
	return NULL;
}

int main(void)
{
	for (int round = 0; round < 10; round++) {
		struct team loaders;
		loading = 2;
		team_start(&loaders, 2, loader);
		pthread_mutex_lock(&mutex);
		while (loading > 0)
			pthread_cond_wait(&all_loaded, &mutex);
		pthread_mutex_unlock(&mutex);
		serve(16000);
		team_join(&loaders);
	}
}
