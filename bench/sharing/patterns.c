// The usual ways in which threads share data: patterns NAME ROUNDS. Each prints a sum that no schedule changes.
#include <pthread.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef SIDE
#define SIDE 768
#endif

enum {
	THREADS = 4,
	BAND = SIDE / THREADS,
	BLOCK = 2048,
	SLOTS = 16,
	BODIES = 2048,
	ENTRIES = 1 << 14,
	STEPS = 10000,
};

static long rounds;
static pthread_barrier_t barrier;
static double (*grid)[SIDE], (*next)[SIDE];

static alignas(64) volatile long counters[THREADS];
static struct {
	alignas(64) volatile long count;
} padded[THREADS];
static struct statistics {
	alignas(64) volatile long hits;
	volatile long misses;
} statistics;
static struct {
	alignas(64) pthread_mutex_t mutex;
	long balance;
} account = { PTHREAD_MUTEX_INITIALIZER, 0 };
static alignas(64) long table[ENTRIES];
static alignas(64) double positions[BODIES], forces[BODIES];
static struct queue {
	alignas(64) pthread_mutex_t mutex;
	pthread_cond_t changed;
	long head, tail;
	long (*blocks)[BLOCK];
} queues[THREADS - 1];

static long count(long id)
{
	for (long i = 0; i < rounds * STEPS; i++)
		counters[id]++;
	return counters[id];
}

static long count_apart(long id)
{
	for (long i = 0; i < rounds * STEPS; i++)
		padded[id].count++;
	return padded[id].count;
}

// The counters are neighbours, but never in use at once.
static long count_in_turn(long id)
{
	for (long turn = 0; turn < THREADS; turn++) {
		if (turn == id)
			count(id);
		pthread_barrier_wait(&barrier);
	}
	return 0;
}

static long count_fields(long id)
{
	for (long i = 0; id < 2 && i < rounds * STEPS; i++)
		if (id)
			statistics.hits++;
		else
			statistics.misses++;
	return 0;
}

static long deposit(long id)
{
	for (long i = 0; i < rounds * STEPS / 10; i++) {
		pthread_mutex_lock(&account.mutex);
		account.balance += id;
		pthread_mutex_unlock(&account.mutex);
	}
	return 0;
}

static long look_up(long id)
{
	long sum = 0;
	for (long i = 0; i < rounds * STEPS; i++)
		sum += table[(i * 37 + id) % ENTRIES];
	return sum;
}

static long relax(long id)
{
	double(*from)[SIDE] = grid, (*to)[SIDE] = next, (*spare)[SIDE];
	for (long round = 0; round < rounds; round++) {
		for (long y = id ? id * BAND : 1; y < (id + 1) * BAND && y < SIDE - 1; y++)
			for (long x = 1; x < SIDE - 1; x++)
				to[y][x] = (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]) / 4;
		pthread_barrier_wait(&barrier);
		spare = from, from = to, to = spare;
	}
	return 0;
}

static long transpose(long id)
{
	double(*from)[SIDE] = grid, (*to)[SIDE] = next, (*spare)[SIDE];
	for (long round = 0; round < rounds; round++) {
		for (long y = id * BAND; y < (id + 1) * BAND; y++)
			for (long x = 0; x < SIDE; x++)
				to[y][x] = from[x][y] + 1;
		pthread_barrier_wait(&barrier);
		spare = from, from = to, to = spare;
	}
	return 0;
}

// Everyone reads what each has written.
static long attract(long id)
{
	long first = id * BODIES / THREADS, end = first + BODIES / THREADS;
	for (long round = 0; round < rounds; round++) {
		for (long i = first; i < end; i += 8) {
			double force = 0;
			for (long j = 0; j < BODIES; j++)
				force += positions[j] - positions[i];
			forces[i] = force;
		}
		pthread_barrier_wait(&barrier);
		for (long i = first; i < end; i++)
			positions[i] += forces[i] / BODIES + 1;
		pthread_barrier_wait(&barrier);
	}
	return 0;
}

static void await(struct queue *queue, long unwanted_length)
{
	pthread_mutex_lock(&queue->mutex);
	while (queue->head - queue->tail == unwanted_length)
		pthread_cond_wait(&queue->changed, &queue->mutex);
	pthread_mutex_unlock(&queue->mutex);
}

static void advance(struct queue *queue, long *end)
{
	pthread_mutex_lock(&queue->mutex);
	++*end;
	pthread_cond_signal(&queue->changed);
	pthread_mutex_unlock(&queue->mutex);
}

static long pass_on(long id)
{
	struct queue *in = id ? &queues[id - 1] : NULL, *out = id < THREADS - 1 ? &queues[id] : NULL;
	long sum = 0;
	for (long round = 0; round < rounds; round++) {
		if (in)
			await(in, 0);
		if (out)
			await(out, SLOTS);
		const long *from = in ? in->blocks[round % SLOTS] : table;
		long *to = out ? out->blocks[round % SLOTS] : NULL;
		for (long i = 0; i < BLOCK; i++) {
			long value = from[i] + table[(i + round) % ENTRIES];
			sum += value;
			if (to)
				to[i] = value;
		}
		if (in)
			advance(in, &in->tail);
		if (out)
			advance(out, &out->head);
	}
	return sum;
}

static long transpose_then_attract(long id)
{
	return transpose(id) + attract(id);
}

static const struct pattern {
	const char *name;
	long (*work)(long id);
} patterns[] = {
	{ "counters", count }, { "padded", count_apart }, { "turns", count_in_turn }, { "fields", count_fields },
	{ "lock", deposit },   { "table", look_up },      { "stencil", relax },       { "transpose", transpose },
	{ "bodies", attract }, { "pipeline", pass_on },   { "phases", transpose_then_attract },
}, *chosen;

static void *worker(void *id)
{
	return (void *)chosen->work((long)id);
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < sizeof patterns / sizeof *patterns; i++)
		chosen = strcmp(argv[1], patterns[i].name) == 0 ? &patterns[i] : chosen;
	if (!chosen)
		return 2;
	rounds = strtol(argv[2], NULL, 10);
	grid = aligned_alloc(64, SIDE * sizeof *grid);
	next = aligned_alloc(64, SIDE * sizeof *next);
	memset(grid, 0, SIDE * sizeof *grid);
	memset(next, 0, SIDE * sizeof *next);
	for (long i = 0; i < ENTRIES; i++)
		table[i] = i * i;
	for (long i = 0; i < THREADS - 1; i++) {
		queues[i] = (struct queue){ .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };
		queues[i].blocks = aligned_alloc(64, SLOTS * sizeof *queues->blocks);
	}
	pthread_barrier_init(&barrier, NULL, THREADS);
	pthread_t threads[THREADS];
	for (long id = 0; id < THREADS; id++)
		pthread_create(&threads[id], NULL, worker, (void *)id);
	long sum = 0;
	for (long id = 0; id < THREADS; id++) {
		void *result;
		pthread_join(threads[id], &result);
		sum += (long)result;
	}
	printf("%ld\n", sum);
	return 0;
}
