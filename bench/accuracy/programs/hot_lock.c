/* Two threads held back by one mutex. Each stretch is shorter than a sampling period. */
#include "work.h"
#include <pthread.h>

WORK(inside)
WORK(outside)

static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;

static void *worker(void *seed)
{
	for (int i = 0, n = 600 * setting("LENGTH", 1); i < n; i++) {
		outside(250 * size_of(i + (uintptr_t)seed));
		pthread_mutex_lock(&table_mutex);
		inside(450 * size_of(3 * i + (uintptr_t)seed));
		pthread_mutex_unlock(&table_mutex);
		PROGRESS();
	}
	return NULL;
}

int main(void)
{
	pthread_t a, b;
	pthread_create(&a, NULL, worker, (void *)10000);
	pthread_create(&b, NULL, worker, (void *)90000);
	pthread_join(a, NULL);
	pthread_join(b, NULL);
}
