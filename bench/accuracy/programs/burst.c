/* The queue is never full, so a recording cannot tell how much it holds. */
#include "queue.h"
#include "work.h"

WORK(make)
WORK(use)
WAIT(stall)

static struct queue items = QUEUE_INIT;

static void *consumer(void *unused)
{
	for (int i; (i = queue_pop(&items)) != QUEUE_END;) {
		use(100);
		if (i % 25 == 12)
			stall(12000);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, consumer, NULL);
	for (int i = 0; i < 200; i++) {
		make(3000);
		queue_push(&items, i);
	}
	queue_push(&items, QUEUE_END);
	pthread_join(thread, NULL);
}
