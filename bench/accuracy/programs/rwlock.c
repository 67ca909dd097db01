/* Readers share a table and writers have it alone, so a write costs both threads its time and a read only one. */
#include "team.h"
#include "work.h"

WORK(parse_key)
WORK(lookup)
WORK(update)

static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;

static void *client(void *rank)
{
	for (int i = 1000 * rank_of(rank), end = i + 180; i < end; i++) {
		parse_key(500 * size_of(3 * i));
		if (i % 6 == 5) {
			pthread_rwlock_wrlock(&table_lock);
			update(2400 * size_of(i));
		} else {
			pthread_rwlock_rdlock(&table_lock);
			lookup(800 * size_of(i));
		}
		pthread_rwlock_unlock(&table_lock);
	}
	return NULL;
}

int main(void)
{
	team_run(2, client);
}
