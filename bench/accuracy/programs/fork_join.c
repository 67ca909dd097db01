/* Two threads of nearly equal length: each holds half the CPU time, neither is worth much. */
#include "work.h"
#include <pthread.h>

WORK(longer)
WORK(shorter)
WORK(combine)

static void *run_longer(void *unused)
{
	longer(20000);
	return unused;
}
static void *run_shorter(void *unused)
{
	shorter(17000);
	return unused;
}

int main(void)
{
	for (int round = 20 * setting("LENGTH", 1); round > 0; round--) {
		pthread_t a, b;
		pthread_create(&a, NULL, run_longer, NULL);
		pthread_create(&b, NULL, run_shorter, NULL);
		pthread_join(a, NULL);
		pthread_join(b, NULL);
		combine(8000);
		PROGRESS();
	}
}
