/* Work that can really be made faster: FASTER=name:50 halves the function `name`.
 * Timing a run with and without it gives the true answer to "what if?". */
#pragma once
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef WITH_COZ
#include <coz.h>
#define PROGRESS() COZ_PROGRESS_NAMED("item")
#else
#define PROGRESS() ((void)0)
#endif

static inline double scale_of(const char *name)
{
	const char *faster = getenv("FASTER");
	size_t length = strlen(name);
	if (!faster || strncmp(faster, name, length) != 0 || faster[length] != ':')
		return 1;
	return 1 - atof(faster + length + 1) / 100;
}

/* An integer setting from the environment, such as LENGTH (a multiplier) or WORKERS. */
static inline int setting(const char *name, int otherwise)
{
	const char *value = getenv(name);
	return value ? atoi(value) : otherwise;
}

/* A repeatable size for item i, between 0.5 and 1.5. */
static inline double size_of(uint64_t i)
{
	i = (i + 1) * 0x9e3779b97f4a7c15u;
	i = (i ^ (i >> 31)) * 0xbf58476d1ce4e5b9u;
	return 0.5 + (double)(i >> 40) / (1 << 24);
}

#define SCALED(name)                                                                                                   \
	static double name##_scale;                                                                                    \
	__attribute__((constructor)) static void name##_init(void)                                                     \
	{                                                                                                              \
		name##_scale = scale_of(#name);                                                                        \
	}

static double ticks_per_us;

__attribute__((constructor)) static void calibrate(void)
{
	struct timespec from, to;
	double us;
	clock_gettime(CLOCK_MONOTONIC, &from); /* the first call is slow: not counted */
	clock_gettime(CLOCK_MONOTONIC, &from);
	uint64_t start = __builtin_ia32_rdtsc();
	do {
		clock_gettime(CLOCK_MONOTONIC, &to);
		us = (double)(to.tv_sec - from.tv_sec) * 1e6 + (double)(to.tv_nsec - from.tv_nsec) / 1e3;
	} while (us < 500);
	ticks_per_us = (double)(__builtin_ia32_rdtsc() - start) / us;
}

/* Defines name(us): `us` microseconds on a core. Counting time, not instructions, keeps the
 * truth steady on a machine whose speed drifts; a gap of 20 us or more is time off the core. */
#define WORK(name)                                                                                                     \
	SCALED(name)                                                                                                   \
	__attribute__((noipa)) static void name(double us)                                                             \
	{                                                                                                              \
		int64_t left = (int64_t)(us * name##_scale * ticks_per_us);                                            \
		int64_t gap = (int64_t)(20 * ticks_per_us);                                                            \
		for (uint64_t last = __builtin_ia32_rdtsc(), now; left > 0; last = now) {                              \
			now = __builtin_ia32_rdtsc();                                                                  \
			if ((int64_t)(now - last) < gap)                                                               \
				left -= (int64_t)(now - last);                                                         \
		}                                                                                                      \
	}

/* Defines name(us): a wait on something outside the program, such as a disk or a server. */
#define WAIT(name)                                                                                                     \
	SCALED(name)                                                                                                   \
	__attribute__((noipa)) static void name(double us)                                                             \
	{                                                                                                              \
		long ns = (long)(us * name##_scale * 1000);                                                            \
		struct timespec pause = { ns / 1000000000, ns % 1000000000 };                                          \
		while (ns > 0 && nanosleep(&pause, &pause) != 0) {                                                     \
		}                                                                                                      \
	}
