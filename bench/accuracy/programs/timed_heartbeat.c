/* A monitor wakes by the time-out of a condition wait, until the condition tells it to stop. */
#include "team.h"
#include "work.h"
#include <stdbool.h>

WORK(simulate)
WORK(gather_statistics)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t stop_asked = PTHREAD_COND_INITIALIZER;
static bool must_stop;

static void *monitor(void *unused)
{
	pthread_mutex_lock(&mutex);
	while (!must_stop) {
		struct timespec deadline;
		clock_gettime(CLOCK_REALTIME, &deadline);
		deadline.tv_nsec += 12000000;
		deadline.tv_sec += deadline.tv_nsec / 1000000000;
		deadline.tv_nsec %= 1000000000;
		if (pthread_cond_timedwait(&stop_asked, &mutex, &deadline) == 0)
			continue;
		pthread_mutex_unlock(&mutex);
		gather_statistics(4000);
		pthread_mutex_lock(&mutex);
	}
	pthread_mutex_unlock(&mutex);
	return unused;
}

int main(void)
{
	struct team monitors;
	team_start(&monitors, 1, monitor);
	simulate(400000);
	pthread_mutex_lock(&mutex);
	must_stop = true;
	pthread_cond_signal(&stop_asked);
	pthread_mutex_unlock(&mutex);
	team_join(&monitors);
}
