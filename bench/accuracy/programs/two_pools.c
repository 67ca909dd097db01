/* A pool that waits on the network feeds a pool that computes. */
#include "fifo.h"
#include "team.h"
#include "work.h"

WAIT(crawl)
WORK(extract)

static struct fifo addresses = FIFO_INIT(8), pages = FIFO_INIT(4);

static void *crawler(void *unused)
{
	for (int i; fifo_pop(&addresses, &i);) {
		crawl(10000 * size_of(i));
		fifo_push(&pages, i);
	}
	return unused;
}

static void *extractor(void *unused)
{
	for (int i; fifo_pop(&pages, &i);)
		extract(3200 * size_of(7 * i));
	return unused;
}

int main(void)
{
	struct team crawlers, extractors;
	team_start(&crawlers, 4, crawler);
	team_start(&extractors, 2, extractor);
	for (int i = 0; i < 150; i++)
		fifo_push(&addresses, i);
	fifo_close(&addresses);
	team_join(&crawlers);
	fifo_close(&pages);
	team_join(&extractors);
}
