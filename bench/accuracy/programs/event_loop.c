/* An epoll loop keeps four jobs with its workers and learns of their ends through an eventfd, as libuv does. */
#include "fifo.h"
#include "team.h"
#include "work.h"
#include <err.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

WAIT(file_call)
WORK(checksum)
WORK(callback)

enum {
	JOBS = 130,
	IN_FLIGHT = 4
};

static struct fifo jobs = FIFO_INIT(JOBS);
static int completions;

static void *worker(void *unused)
{
	for (int i; fifo_pop(&jobs, &i);) {
		file_call(4800 * size_of(i));
		checksum(800);
		eventfd_write(completions, 1);
	}
	return unused;
}

int main(void)
{
	struct team workers;
	struct epoll_event event = { .events = EPOLLIN };
	int poller = epoll_create1(0);
	completions = eventfd(0, EFD_NONBLOCK);
	if (epoll_ctl(poller, EPOLL_CTL_ADD, completions, &event) != 0)
		err(1, "epoll_ctl");
	team_start(&workers, setting("WORKERS", 2), worker);
	for (int issued = 0, finished = 0; finished < JOBS;) {
		eventfd_t count;
		while (issued < JOBS && issued < finished + IN_FLIGHT)
			fifo_push(&jobs, issued++);
		if (epoll_wait(poller, &event, 1, -1) != 1 || eventfd_read(completions, &count) != 0)
			continue;
		for (; count > 0; count--)
			callback(1800 * size_of(7 * finished++));
	}
	fifo_close(&jobs);
	team_join(&workers);
}
