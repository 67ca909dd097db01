/* A pool without a queue: workers take the next number under a lock. One of them starts late. */
#include "work.h"
#include <pthread.h>

WORK(warm_up)
WORK(item)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int next;

static void *worker(void *is_late)
{
	if (is_late)
		warm_up(300000);
	for (;;) {
		pthread_mutex_lock(&mutex);
		int ticket = next++;
		pthread_mutex_unlock(&mutex);
		if (ticket >= 400)
			return NULL;
		item(2000 * size_of(ticket));
	}
}

int main(void)
{
	pthread_t early, late;
	pthread_create(&early, NULL, worker, NULL);
	pthread_create(&late, NULL, worker, &late);
	pthread_join(early, NULL);
	pthread_join(late, NULL);
}
