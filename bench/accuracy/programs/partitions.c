/* Looks like a pool and is none: each shard has its own queue, and a key's work can go to no other thread. */
#include "fifo.h"
#include "team.h"
#include "work.h"

WORK(hot_key)
WORK(cold_key)

static struct fifo shards[2] = { FIFO_INIT(8), FIFO_INIT(8) };

static void *shard(void *rank)
{
	for (int i; fifo_pop(&shards[rank_of(rank)], &i);) {
		if (i % 2)
			cold_key(1700 * size_of(i));
		else
			hot_key(2600 * size_of(i));
	}
	return NULL;
}

int main(void)
{
	struct team owners;
	team_start(&owners, 2, shard);
	for (int i = 0; i < 300; i++)
		fifo_push(&shards[i % 2], i);
	fifo_close(&shards[0]);
	fifo_close(&shards[1]);
	team_join(&owners);
}
