/* WORKERS interchangeable threads take tasks of two kinds from one queue. */
#include "queue.h"
#include "work.h"

WORK(produce)
WORK(render)
WAIT(fetch)

static struct queue tasks = QUEUE_INIT;

static void *worker(void *unused)
{
	for (int i; (i = queue_pop(&tasks)) != QUEUE_END;) {
		if (size_of(13 * i) > 1.25)
			fetch(20000 * size_of(i));
		else
			render(1200 * size_of(i));
		PROGRESS();
	}
	return unused;
}

int main(void)
{
	pthread_t threads[64];
	int workers = setting("WORKERS", 3);
	for (int w = 0; w < workers; w++)
		pthread_create(&threads[w], NULL, worker, NULL);
	for (int i = 0, n = 300 * setting("LENGTH", 1); i < n; i++) {
		produce(400 * size_of(5 * i));
		queue_push(&tasks, i);
	}
	for (int w = 0; w < workers; w++)
		queue_push(&tasks, QUEUE_END);
	for (int w = 0; w < workers; w++)
		pthread_join(threads[w], NULL);
}
