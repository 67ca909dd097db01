/* Three stages joined by bounded queues. The slowest sets the pace, until another takes over. */
#include "queue.h"
#include "work.h"

WORK(parse)
WORK(transform)
WAIT(store)

static struct queue parsed = QUEUE_INIT, transformed = QUEUE_INIT;

static void *transformer(void *unused)
{
	for (int i; (i = queue_pop(&parsed)) != QUEUE_END;) {
		transform(2000 * size_of(7 * i));
		queue_push(&transformed, i);
	}
	queue_push(&transformed, QUEUE_END);
	return unused;
}

static void *storer(void *unused)
{
	for (int i; (i = queue_pop(&transformed)) != QUEUE_END;) {
		store(800 * size_of(11 * i));
		PROGRESS();
	}
	return unused;
}

int main(void)
{
	pthread_t a, b;
	pthread_create(&a, NULL, transformer, NULL);
	pthread_create(&b, NULL, storer, NULL);
	for (int i = 0, n = 300 * setting("LENGTH", 1); i < n; i++) {
		parse(1400 * size_of(i));
		queue_push(&parsed, i);
	}
	queue_push(&parsed, QUEUE_END);
	pthread_join(a, NULL);
	pthread_join(b, NULL);
}
