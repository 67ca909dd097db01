// A region of about 300 µs in four phases, whose true boundaries it measures and prints as shares of its length.
// Usage: phased SECONDS [faults]. With "faults", the third phase touches fresh pages.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <taut.h>
#include <time.h>

#define PHASE __attribute__((noinline))

enum {
	PHASES = 4,
	PAGES = 24,
	PAGE_BYTES = 4096,
	MAX_INSTANCES = 200000,
};

static volatile unsigned long sink;
static double rounds_per_us = 1;
static double shares[PHASES - 1][MAX_INSTANCES];

static double now_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static inline __attribute__((always_inline)) void work(double length_us)
{
	unsigned long state = sink;
	for (long left = (long)(length_us * rounds_per_us); left > 0; left--)
		state = (state ^ state >> 7) * 0x9e3779b97f4a7c15;
	sink = state;
}

PHASE static void parse(void)
{
	work(45);
}

PHASE static void solve(void)
{
	work(150);
}

PHASE static void store(volatile char *pages)
{
	if (!pages)
		work(30);
	for (size_t i = 0; pages && i < PAGES; i++)
		pages[i * PAGE_BYTES] = 1;
}

PHASE static void reply(void)
{
	work(75);
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
	double fastest_us = 1e9;
	for (int i = 0; i < 50; i++) {
		double began_us = now_us();
		work(1e5);
		double length_us = now_us() - began_us;
		fastest_us = length_us < fastest_us ? length_us : fastest_us;
	}
	rounds_per_us = 1e5 / fastest_us;
	size_t size_bytes = (size_t)PAGES * PAGE_BYTES;
	char *pages =
		argc > 2 ? mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : NULL;
	size_t count = 0;
	for (double end_us = now_us() + 1e6 * (argc > 1 ? strtod(argv[1], NULL) : 1);
	     now_us() < end_us && count < MAX_INSTANCES; count++) {
		double stamps[PHASES + 1];
		TAUT_BEGIN("step");
		stamps[0] = now_us();
		parse();
		stamps[1] = now_us();
		solve();
		stamps[2] = now_us();
		store(pages);
		stamps[3] = now_us();
		reply();
		stamps[4] = now_us();
		TAUT_END("step");
		for (int i = 1; i < PHASES; i++)
			shares[i - 1][count] = (stamps[i] - stamps[0]) / (stamps[PHASES] - stamps[0]);
		if (pages)
			madvise(pages, size_bytes, MADV_DONTNEED);
	}
	for (int i = 0; i < PHASES - 1; i++) {
		qsort(shares[i], count, sizeof **shares, by_value);
		printf("%.4f\n", shares[i][count / 2]);
	}
}
