/* The queue is always full, so the consumer never waits; made faster, it would. */
#include "queue.h"
#include "work.h"

WORK(make)
WORK(use)
WORK(flush)

static struct queue items = QUEUE_INIT;

static void *consumer(void *unused)
{
	for (int i; (i = queue_pop(&items)) != QUEUE_END;)
		use(2000 * size_of(7 * i));
	flush(150000);
	return unused;
}

int main(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, consumer, NULL);
	for (int i = 0; i < 200; i++) {
		make(1400 * size_of(i));
		queue_push(&items, i);
	}
	queue_push(&items, QUEUE_END);
	pthread_join(thread, NULL);
}
