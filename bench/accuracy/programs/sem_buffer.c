/* The textbook bounded buffer: one semaphore counts free slots and another full ones. */
#include "team.h"
#include "work.h"
#include <semaphore.h>

WORK(fill)
WORK(drain)
WORK(summarize)

enum {
	ITEMS = 150
};

static sem_t free_slots, full_slots;

static void *consumer(void *unused)
{
	for (int i = 0; i < ITEMS; i++) {
		sem_wait(&full_slots);
		drain(2000 * size_of(7 * i));
		sem_post(&free_slots);
	}
	return unused;
}

int main(void)
{
	struct team consumers;
	sem_init(&free_slots, 0, 4);
	sem_init(&full_slots, 0, 0);
	team_start(&consumers, 1, consumer);
	for (int i = 0; i < ITEMS; i++) {
		sem_wait(&free_slots);
		fill(1200 * size_of(i));
		sem_post(&full_slots);
	}
	summarize(80000);
	team_join(&consumers);
}
