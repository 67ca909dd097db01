// Two threads, each taking one of 64 shared locks after every 200 ns of work.
//
//     locks [SECTIONS]    the number that each thread takes; prints how many both took
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	LOCK_COUNT = 64,
	WORK_NS = 200,
	CALIBRATION_STEPS = 100000,
	CALIBRATION_ROUNDS = 20,
};

static struct {
	_Alignas(64) pthread_mutex_t mutex;
	long count;
} slots[LOCK_COUNT];

static long section_count = 3000000, work_steps;

static __attribute__((noinline)) uint64_t work(uint64_t state, long steps)
{
	while (steps--) {
		state = state * 6364136223846793005U + 1442695040888963407U;
		__asm__ volatile("" : "+r"(state));
	}
	return state;
}

static double now_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

// The fastest of several rounds, so that a profiler's interruptions do not shorten the work.
static long steps_for(double length_ns)
{
	double least_ns = 1e18;
	for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
		double start_ns = now_ns();
		work(1, CALIBRATION_STEPS);
		double taken_ns = now_ns() - start_ns;
		least_ns = taken_ns < least_ns ? taken_ns : least_ns;
	}
	return (long)(length_ns * CALIBRATION_STEPS / least_ns);
}

static void *take_locks(void *seed)
{
	uint64_t state = (uintptr_t)seed;
	for (long i = 0; i < section_count; i++) {
		state = work(state, work_steps);
		size_t slot = (state >> 40) % LOCK_COUNT;
		pthread_mutex_lock(&slots[slot].mutex);
		slots[slot].count++;
		pthread_mutex_unlock(&slots[slot].mutex);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		section_count = atol(argv[1]);
	work_steps = steps_for(WORK_NS);
	pthread_t threads[2];
	for (size_t i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, take_locks, &threads[i]);
	for (size_t i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	long total = 0;
	for (size_t slot = 0; slot < LOCK_COUNT; slot++)
		total += slots[slot].count;
	printf("%ld\n", total);
	return total != 2 * section_count;
}
