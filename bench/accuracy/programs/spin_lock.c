/* A hot lock whose waiters burn CPU time: `spin_lock spin` uses a spin lock, `spin_lock try` a loop of trylock. */
#include "team.h"
#include "work.h"
#include <sched.h>
#include <stdbool.h>

WORK(hash)
WORK(insert)

static pthread_spinlock_t table_spin;
static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static bool uses_trylock;

static void *worker(void *rank)
{
	for (int i = 1000 * rank_of(rank), end = i + 300; i < end; i++) {
		hash(350 * size_of(i));
		if (uses_trylock) {
			while (pthread_mutex_trylock(&table_mutex) != 0)
				sched_yield();
			insert(600 * size_of(3 * i));
			pthread_mutex_unlock(&table_mutex);
		} else {
			pthread_spin_lock(&table_spin);
			insert(600 * size_of(3 * i));
			pthread_spin_unlock(&table_spin);
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	uses_trylock = argc > 1 && strcmp(argv[1], "try") == 0;
	pthread_spin_init(&table_spin, PTHREAD_PROCESS_PRIVATE);
	team_run(2, worker);
}
