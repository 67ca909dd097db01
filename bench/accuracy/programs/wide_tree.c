/* A merge sort's tree of threads: sixteen leaves, and merges that grow as the parallelism shrinks. */
#include "work.h"
#include <pthread.h>

WORK(sort_leaf)
WORK(merge_halves)

static void *sort_part(void *size)
{
	uintptr_t leaves = (uintptr_t)size;
	pthread_t other_half;
	if (leaves == 1) {
		sort_leaf(70000);
		return NULL;
	}
	pthread_create(&other_half, NULL, sort_part, (void *)(leaves / 2));
	sort_part((void *)(leaves / 2));
	pthread_join(other_half, NULL);
	merge_halves(6000.0 * leaves);
	return NULL;
}

int main(void)
{
	sort_part((void *)16);
}
