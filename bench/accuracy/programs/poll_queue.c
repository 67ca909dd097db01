/* A queue under a plain mutex, polled when empty: `poll_queue sleep` naps between looks, `poll_queue yield` yields. */
#include "team.h"
#include "work.h"
#include <sched.h>
#include <stdbool.h>
#include <unistd.h>

WORK(measure)
WORK(plot)

enum {
	READINGS = 80
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int pending;
static bool yields;

static bool try_take(void)
{
	pthread_mutex_lock(&mutex);
	bool has_reading = pending > 0;
	pending -= has_reading;
	pthread_mutex_unlock(&mutex);
	return has_reading;
}

static void *plotter(void *unused)
{
	for (int i = 0; i < READINGS; i++) {
		while (!try_take()) {
			if (yields)
				sched_yield();
			else
				usleep(500);
		}
		plot(2600 * size_of(7 * i));
	}
	return unused;
}

int main(int argc, char **argv)
{
	struct team plotters;
	yields = argc > 1 && strcmp(argv[1], "yield") == 0;
	team_start(&plotters, 1, plotter);
	for (int i = 0; i < READINGS; i++) {
		measure(4800 * size_of(i));
		pthread_mutex_lock(&mutex);
		pending++;
		pthread_mutex_unlock(&mutex);
	}
	team_join(&plotters);
}
