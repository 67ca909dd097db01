/* Every item goes to two consumers, each with its own queue. The slower one holds back the other. */
#include "fifo.h"
#include "team.h"
#include "work.h"

WORK(receive)
WORK(index_item)
WAIT(archive)

static struct fifo to_index = FIFO_INIT(4), to_archive = FIFO_INIT(4);

static void *indexer(void *unused)
{
	for (int i; fifo_pop(&to_index, &i);)
		index_item(1800 * size_of(3 * i));
	return unused;
}

static void *archiver(void *unused)
{
	for (int i; fifo_pop(&to_archive, &i);)
		archive(2600 * size_of(7 * i));
	return unused;
}

int main(void)
{
	struct team indexers, archivers;
	team_start(&indexers, 1, indexer);
	team_start(&archivers, 1, archiver);
	for (int i = 0; i < 140; i++) {
		receive(700 * size_of(i));
		fifo_push(&to_index, i);
		fifo_push(&to_archive, i);
	}
	fifo_close(&to_index);
	fifo_close(&to_archive);
	team_join(&indexers);
	team_join(&archivers);
}
