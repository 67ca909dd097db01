/* Twelve threads spend a sixth of their time under one lock, which sets the pace from six cores on. */
#include "team.h"
#include "work.h"

WORK(search)
WORK(record_hit)

static pthread_mutex_t hits_mutex = PTHREAD_MUTEX_INITIALIZER;

static void *searcher(void *rank)
{
	for (int i = 1000 * rank_of(rank), end = i + 60; i < end; i++) {
		search(2000 * size_of(i));
		pthread_mutex_lock(&hits_mutex);
		record_hit(400 * size_of(3 * i));
		pthread_mutex_unlock(&hits_mutex);
	}
	return NULL;
}

int main(void)
{
	team_run(12, searcher);
}
