/* A pool without a shared queue of jobs: the dispatcher finds an idle worker and fills its mailbox, as xz does. */
#include "fifo.h"
#include "team.h"
#include "work.h"

WORK(split)
WORK(crunch)
WAIT(spill)

static struct fifo idle_workers = FIFO_INIT(TEAM_LIMIT), mailboxes[TEAM_LIMIT];

static void *worker(void *rank)
{
	fifo_push(&idle_workers, rank_of(rank));
	for (int i; fifo_pop(&mailboxes[rank_of(rank)], &i);) {
		if (size_of(13 * i) > 1.3)
			spill(16000 * size_of(i));
		else
			crunch(2200 * size_of(i));
		fifo_push(&idle_workers, rank_of(rank));
	}
	return NULL;
}

int main(void)
{
	struct team workers;
	int size = setting("WORKERS", 2);
	for (int rank = 0; rank < size; rank++)
		mailboxes[rank] = (struct fifo)FIFO_INIT(1);
	team_start(&workers, size, worker);
	for (int i = 0, rank; i < 140; i++) {
		split(800 * size_of(5 * i));
		if (fifo_pop(&idle_workers, &rank))
			fifo_push(&mailboxes[rank], i);
	}
	for (int rank = 0; rank < size; rank++)
		fifo_close(&mailboxes[rank]);
	team_join(&workers);
}
