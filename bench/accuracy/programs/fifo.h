/* A queue of item numbers with a chosen capacity. Unlike queue.h it ends by being closed, not by a last item. */
#pragma once
#include <pthread.h>
#include <stdbool.h>

enum {
	FIFO_LIMIT = 4096
};

struct fifo {
	int capacity; /* At most FIFO_LIMIT. */
	pthread_mutex_t mutex;
	pthread_cond_t not_empty, not_full;
	int items[FIFO_LIMIT], head, count;
	bool is_closed;
};

#define FIFO_INIT(slots)                                                                                               \
	{                                                                                                              \
		.capacity = (slots), .mutex = PTHREAD_MUTEX_INITIALIZER, .not_empty = PTHREAD_COND_INITIALIZER,        \
		.not_full = PTHREAD_COND_INITIALIZER                                                                   \
	}

static inline void fifo_push(struct fifo *fifo, int item)
{
	pthread_mutex_lock(&fifo->mutex);
	while (fifo->count == fifo->capacity)
		pthread_cond_wait(&fifo->not_full, &fifo->mutex);
	fifo->items[(fifo->head + fifo->count++) % FIFO_LIMIT] = item;
	pthread_mutex_unlock(&fifo->mutex);
	pthread_cond_signal(&fifo->not_empty);
}

/* Returns false once the queue is closed and empty. */
static inline bool fifo_pop(struct fifo *fifo, int *item)
{
	pthread_mutex_lock(&fifo->mutex);
	while (fifo->count == 0 && !fifo->is_closed)
		pthread_cond_wait(&fifo->not_empty, &fifo->mutex);
	bool has_item = fifo->count > 0;
	if (has_item) {
		*item = fifo->items[fifo->head];
		fifo->head = (fifo->head + 1) % FIFO_LIMIT;
		fifo->count--;
		pthread_cond_signal(&fifo->not_full);
	}
	pthread_mutex_unlock(&fifo->mutex);
	return has_item;
}

static inline void fifo_close(struct fifo *fifo)
{
	pthread_mutex_lock(&fifo->mutex);
	fifo->is_closed = true;
	pthread_cond_broadcast(&fifo->not_empty);
	pthread_mutex_unlock(&fifo->mutex);
}
