/* Three sources of unequal speed feed one consumer through one queue. */
#include "fifo.h"
#include "team.h"
#include "work.h"

WAIT(read_remote)
WAIT(read_disk)
WORK(synthesize)
WORK(collate)

static struct fifo records = FIFO_INIT(6);

static void *source(void *rank)
{
	for (int i = 0; i < 70; i++) {
		if (rank_of(rank) == 0)
			read_remote(5500 * size_of(i));
		else if (rank_of(rank) == 1)
			read_disk(2500 * size_of(3 * i));
		else
			synthesize(2500 * size_of(5 * i));
		fifo_push(&records, i);
	}
	return NULL;
}

static void *collator(void *unused)
{
	for (int i; fifo_pop(&records, &i);)
		collate(1200 * size_of(7 * i));
	return unused;
}

int main(void)
{
	struct team collators;
	team_start(&collators, 1, collator);
	team_run(3, source);
	fifo_close(&records);
	team_join(&collators);
}
