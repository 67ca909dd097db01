#include "cli/progress_line.h"

#include "base/duration.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/terminal.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
	REDRAWS_A_SECOND = 10,
	PERCENT_COLUMNS = 6
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t next_draw_ns; // Zero until work is announced.
static bool is_shown;

static void draw(const char *activity, double done)
{
	size_t width = terminal_width(stderr);
	char *label = text_fitted(activity, width > PERCENT_COLUMNS ? width - PERCENT_COLUMNS : 60);
	fprintf(stderr, "\r%s %3.0f%%\033[K", label, floor(100 * fmin(fmax(done, 0), 1)));
	free(label);
	is_shown = true;
}

static void listen_to_progress(const char *activity, double done)
{
	if (pthread_mutex_trylock(&lock) != 0) // Another thread is drawing, and one is enough.
		return;
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	int64_t now_ns = now.tv_sec * SECOND_NS + now.tv_nsec;
	if (!next_draw_ns) {
		next_draw_ns = now_ns + SECOND_NS;
	} else if (now_ns >= next_draw_ns) {
		next_draw_ns = now_ns + SECOND_NS / REDRAWS_A_SECOND;
		if (tcgetpgrp(STDERR_FILENO) == getpgrp()) // A job in the background leaves the prompt alone.
			draw(activity, done);
	}
	pthread_mutex_unlock(&lock);
}

void progress_line_start(void)
{
	if (terminal_obeys_sequences(stderr))
		progress_listen(listen_to_progress);
}

void progress_line_clear(void)
{
	pthread_mutex_lock(&lock);
	if (is_shown)
		fputs("\r\033[K", stderr);
	is_shown = false;
	next_draw_ns = 0;
	pthread_mutex_unlock(&lock);
}
