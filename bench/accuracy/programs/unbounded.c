/* A logger with no bound on its queue, which it takes whole each time. The producer runs far ahead of it. */
#include "team.h"
#include "work.h"
#include <stdbool.h>

WORK(handle)
WORK(format_line)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_lines = PTHREAD_COND_INITIALIZER;
static int pending;
static bool is_closed;

static void *logger(void *unused)
{
	for (;;) {
		pthread_mutex_lock(&mutex);
		while (pending == 0 && !is_closed)
			pthread_cond_wait(&has_lines, &mutex);
		int lines = pending;
		pending = 0;
		pthread_mutex_unlock(&mutex);
		if (lines == 0)
			return unused;
		while (lines-- > 0)
			format_line(1900);
	}
}

int main(void)
{
	struct team loggers;
	team_start(&loggers, 1, logger);
	for (int i = 0; i <= 200; i++) {
		handle(1300 * size_of(i));
		pthread_mutex_lock(&mutex);
		if (i < 200)
			pending++;
		else
			is_closed = true;
		pthread_cond_signal(&has_lines);
		pthread_mutex_unlock(&mutex);
	}
	team_join(&loggers);
}
