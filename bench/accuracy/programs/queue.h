/* A bounded queue of item numbers: one mutex, two condition variables. */
#pragma once
#include <pthread.h>

enum {
	QUEUE_SLOTS = 8,
	QUEUE_END = -1
};

struct queue {
	pthread_mutex_t mutex;
	pthread_cond_t not_empty, not_full;
	int items[QUEUE_SLOTS], head, count;
};

#define QUEUE_INIT                                                                                                     \
	{                                                                                                              \
		PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, { 0 }, 0, 0             \
	}

static void queue_push(struct queue *q, int item)
{
	pthread_mutex_lock(&q->mutex);
	while (q->count == QUEUE_SLOTS)
		pthread_cond_wait(&q->not_full, &q->mutex);
	q->items[(q->head + q->count++) % QUEUE_SLOTS] = item;
	pthread_cond_signal(&q->not_empty);
	pthread_mutex_unlock(&q->mutex);
}

static int queue_pop(struct queue *q)
{
	pthread_mutex_lock(&q->mutex);
	while (q->count == 0)
		pthread_cond_wait(&q->not_empty, &q->mutex);
	int item = q->items[q->head];
	q->head = (q->head + 1) % QUEUE_SLOTS;
	q->count--;
	pthread_cond_signal(&q->not_full);
	pthread_mutex_unlock(&q->mutex);
	return item;
}
