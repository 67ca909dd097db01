// server WORKERS MICROSECONDS CONNECTIONS: prints its port on the loopback, and serves until its clients have gone.
// One request in twenty takes four times as long. With 0 workers, one thread does everything; otherwise it reads, and
// the workers handle and reply, spending three quarters of their time waiting as if for a database.
#include "common.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/epoll.h>

enum {
	MAX_WORKERS = 64,
	MAX_QUEUED = 1 << 16
};

struct job {
	int connection;
	uint64_t number;
};

static int workers;
static int64_t service_ns;
static struct job queue[MAX_QUEUED];
static size_t queued, taken;
static bool is_closing;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;

static __attribute__((noinline)) void handle(uint64_t number)
{
	int64_t length_ns = service_ns * (chance_of(number) < 0.05 ? 4 : 1);
	for (int64_t end_ns = now_ns() + (workers ? length_ns / 4 : length_ns); now_ns() < end_ns;)
		for (volatile int i = 0; i < 500; i++)
			;
	struct timespec rest = timespec_of(length_ns * 3 / 4);
	if (workers)
		nanosleep(&rest, NULL);
}

static void serve(struct job job)
{
	handle(job.number);
	checked(write(job.connection, &job.number, sizeof job.number), "write");
}

static void *worker(void *unused)
{
	for (;;) {
		pthread_mutex_lock(&mutex);
		while (taken == queued && !is_closing)
			pthread_cond_wait(&has_work, &mutex);
		struct job job = taken < queued ? queue[taken++ % MAX_QUEUED] : (struct job){ 0 };
		pthread_mutex_unlock(&mutex);
		if (!job.connection)
			return unused;
		serve(job);
	}
}

static void submit(struct job job)
{
	pthread_mutex_lock(&mutex);
	queue[queued++ % MAX_QUEUED] = job;
	pthread_cond_signal(&has_work);
	pthread_mutex_unlock(&mutex);
}

static int accept_all(int connections)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
	checked(bind(listener, (struct sockaddr *)&address, sizeof address), "bind");
	checked(listen(listener, MAX_CONNECTIONS), "listen");
	checked(getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof address }), "getsockname");
	printf("%d\n", ntohs(address.sin_port));
	fflush(stdout);
	int poller = checked(epoll_create1(0), "epoll_create1");
	while (connections--) {
		int connection = without_delay(checked(accept(listener, NULL, NULL), "accept"));
		checked(epoll_ctl(poller, EPOLL_CTL_ADD, connection,
				  &(struct epoll_event){ EPOLLIN, { .fd = connection } }),
			"epoll_ctl");
	}
	return poller;
}

static void read_requests(int poller, int connections)
{
	while (connections) {
		struct epoll_event events[MAX_CONNECTIONS];
		int ready = checked(epoll_wait(poller, events, MAX_CONNECTIONS, -1), "epoll_wait");
		for (int i = 0; i < ready; i++) {
			struct job job = { .connection = events[i].data.fd };
			if (read(job.connection, &job.number, sizeof job.number) != sizeof job.number) {
				close(job.connection);
				connections--;
			} else {
				(workers ? submit : serve)(job);
			}
		}
	}
}

int main(int count, char **words)
{
	if (count != 4)
		return 2;
	workers = (int)strtol(words[1], NULL, 10) % MAX_WORKERS;
	service_ns = (int64_t)(1000 * strtod(words[2], NULL));
	int connections = (int)strtol(words[3], NULL, 10);
	pthread_t threads[MAX_WORKERS] = { 0 };
	for (int i = 0; i < workers; i++)
		pthread_create(&threads[i], NULL, worker, NULL);
	read_requests(accept_all(connections), connections);
	pthread_mutex_lock(&mutex);
	is_closing = true;
	pthread_cond_broadcast(&has_work);
	pthread_mutex_unlock(&mutex);
	for (int i = 0; i < workers; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
