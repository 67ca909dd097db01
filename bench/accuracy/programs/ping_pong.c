/* Two threads take turns by a condition. Each tidies up during the other's turn. */
#include "team.h"
#include "work.h"

WORK(attack)
WORK(defend)
WORK(tidy)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static int turn;

static void *player(void *rank)
{
	for (int move = 0; move < 100; move++) {
		pthread_mutex_lock(&mutex);
		while (turn != rank_of(rank))
			pthread_cond_wait(&turn_changed, &mutex);
		pthread_mutex_unlock(&mutex);
		if (rank)
			defend(1500);
		else
			attack(2400);
		pthread_mutex_lock(&mutex);
		turn = !turn;
		pthread_cond_signal(&turn_changed);
		pthread_mutex_unlock(&mutex);
		tidy(1100);
	}
	return NULL;
}

int main(void)
{
	team_run(2, player);
}
