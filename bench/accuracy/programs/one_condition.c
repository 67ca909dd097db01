/* A bounded queue with one condition for both "not empty" and "not full", so many wake-ups mean nothing. */
#include "team.h"
#include "work.h"

WORK(compose)
WAIT(deliver)

enum {
	SLOTS = 3,
	SENDERS = 3,
	LETTERS = 210
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int posted, taken;

static void *sender(void *unused)
{
	for (;;) {
		pthread_mutex_lock(&mutex);
		while (taken == posted && taken < LETTERS)
			pthread_cond_wait(&changed, &mutex);
		int letter = taken < LETTERS ? taken++ : -1;
		pthread_cond_broadcast(&changed);
		pthread_mutex_unlock(&mutex);
		if (letter < 0)
			return unused;
		deliver(5400 * size_of(7 * letter));
	}
}

int main(void)
{
	struct team senders;
	team_start(&senders, setting("WORKERS", SENDERS), sender);
	for (int i = 0; i < LETTERS; i++) {
		compose(1200 * size_of(i));
		pthread_mutex_lock(&mutex);
		while (posted - taken == SLOTS)
			pthread_cond_wait(&changed, &mutex);
		posted++;
		pthread_cond_broadcast(&changed);
		pthread_mutex_unlock(&mutex);
	}
	team_join(&senders);
}
