/* A pool whose results are written in order from a window of six, as in a parallel compressor.
 * One slow block stalls the window. */
#include "fifo.h"
#include "team.h"
#include "work.h"

WORK(easy_block)
WAIT(hard_block)
WORK(emit)

enum {
	BLOCKS = 160,
	WINDOW = 6
};

static struct fifo blocks = FIFO_INIT(WINDOW);
static pthread_mutex_t done_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t block_done = PTHREAD_COND_INITIALIZER;
static bool is_done[BLOCKS];

static void *packer(void *unused)
{
	for (int i; fifo_pop(&blocks, &i);) {
		if (i % 16 == 3)
			hard_block(22000);
		else
			easy_block(2000 * size_of(i));
		pthread_mutex_lock(&done_mutex);
		is_done[i] = true;
		pthread_cond_signal(&block_done);
		pthread_mutex_unlock(&done_mutex);
	}
	return unused;
}

int main(void)
{
	struct team packers;
	team_start(&packers, setting("WORKERS", 2), packer);
	for (int issued = 0, written = 0; written < BLOCKS; written++) {
		while (issued < BLOCKS && issued < written + WINDOW)
			fifo_push(&blocks, issued++);
		pthread_mutex_lock(&done_mutex);
		while (!is_done[written])
			pthread_cond_wait(&block_done, &done_mutex);
		pthread_mutex_unlock(&done_mutex);
		emit(200);
	}
	fifo_close(&blocks);
	team_join(&packers);
}
