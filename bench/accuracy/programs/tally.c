/* Two independent threads share a counter's lock and nothing else: its order means nothing. */
#include "work.h"
#include <pthread.h>

WORK(slow)
WORK(quick)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long tally;

static void *run(void *is_slow)
{
	for (int i = 0; i < 500; i++) {
		if (is_slow)
			slow(1000);
		else
			quick(600);
		pthread_mutex_lock(&mutex);
		tally++;
		pthread_mutex_unlock(&mutex);
	}
	return NULL;
}

int main(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, run, &thread);
	run(NULL);
	pthread_join(thread, NULL);
	return tally != 1000;
}
