// A small program with something for every view: a serial start, a queue, a pool of workers, a contended lock, regions
// and a wait for the outside.
#include <pthread.h>
#include <stdbool.h>
#include <taut.h>
#include <unistd.h>

enum {
	WORKERS = 3,
	ORDERS = 48,
	QUEUE_LENGTH = 4
};

static pthread_mutex_t queue_mutex = PTHREAD_MUTEX_INITIALIZER, cart_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_order = PTHREAD_COND_INITIALIZER, has_room = PTHREAD_COND_INITIALIZER;
static int placed, taken;

// A macro, so that the time belongs to the function that uses it.
#define COMPUTE(steps)                                                                                                 \
	for (unsigned long left = (steps), value = 1; left > 0; left--, value = value * value + 1)                     \
	__asm__ volatile("" : "+r"(value))

static __attribute__((noinline)) void load_catalog(void)
{
	COMPUTE(25000000);
	usleep(30000);
}

static __attribute__((noinline)) void reprice(void)
{
	COMPUTE(3500000);
}

static __attribute__((noinline)) void render_page(void)
{
	COMPUTE(2000000);
}

static bool take_order(void)
{
	pthread_mutex_lock(&queue_mutex);
	while (taken == placed && taken < ORDERS)
		pthread_cond_wait(&has_order, &queue_mutex);
	bool has_one = taken < ORDERS;
	taken += has_one;
	pthread_cond_signal(&has_room);
	pthread_mutex_unlock(&queue_mutex);
	return has_one;
}

static void *worker(void *unused)
{
	while (take_order()) {
		TAUT_BEGIN("order");
		pthread_mutex_lock(&cart_mutex);
		reprice();
		pthread_mutex_unlock(&cart_mutex);
		TAUT_BEGIN("page");
		render_page();
		TAUT_END("page");
		TAUT_END("order");
	}
	return unused;
}

static void place_order(void)
{
	pthread_mutex_lock(&queue_mutex);
	while (placed - taken == QUEUE_LENGTH)
		pthread_cond_wait(&has_room, &queue_mutex);
	placed++;
	pthread_cond_broadcast(&has_order);
	pthread_mutex_unlock(&queue_mutex);
}

int main(void)
{
	TAUT_BEGIN("start-up");
	load_catalog();
	TAUT_END("start-up");
	pthread_t workers[WORKERS];
	for (int i = 0; i < WORKERS; i++)
		pthread_create(&workers[i], NULL, worker, NULL);
	for (int i = 0; i < ORDERS; i++)
		place_order();
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	return 0;
}
