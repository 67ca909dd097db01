// client PORT CONNECTIONS REQUESTS fixed|random|waiting MICROSECONDS: prints each request's latency in nanoseconds.
// The time is the gap between requests, their mean gap, or how long each connection thinks after a reply.
#include "common.h"

#include <math.h>
#include <poll.h>
#include <stdbool.h>

#define NEVER INT64_MAX

static struct pollfd sockets[MAX_CONNECTIONS];
static int64_t due_ns[MAX_CONNECTIONS];
static int connections;

static void connect_all(int port)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons((uint16_t)port),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	for (int i = 0; i < connections; i++) {
		sockets[i] =
			(struct pollfd){ without_delay(checked(socket(AF_INET, SOCK_STREAM, 0), "socket")), POLLIN, 0 };
		checked(connect(sockets[i].fd, (struct sockaddr *)&address, sizeof address), "connect");
	}
}

static int soonest(void)
{
	int best = 0;
	for (int i = 1; i < connections; i++)
		best = due_ns[i] < due_ns[best] ? i : best;
	return best;
}

int main(int count, char **words)
{
	connections = count == 6 ? (int)strtol(words[2], NULL, 10) : 0;
	if (connections < 1 || connections > MAX_CONNECTIONS)
		return 2;
	uint64_t requests = strtoull(words[3], NULL, 10);
	bool waits = strcmp(words[4], "waiting") == 0;
	bool is_random = strcmp(words[4], "random") == 0;
	double gap_ns = 1000 * strtod(words[5], NULL);
	connect_all((int)strtol(words[1], NULL, 10));
	for (int i = 0; i < connections; i++)
		due_ns[i] = waits || !i ? now_ns() + 20000000 : NEVER;

	int64_t *times_ns = calloc(requests, sizeof *times_ns);
	for (uint64_t sent = 0, answered = 0; answered < requests;) {
		int next = soonest();
		int64_t at_ns = sent < requests ? due_ns[next] : NEVER;
		int64_t left_ns = at_ns - now_ns();
		if (left_ns <= 0) {
			times_ns[sent] = now_ns();
			checked(write(sockets[next].fd, &sent, sizeof sent), "write");
			due_ns[next] = NEVER;
			if (!waits)
				due_ns[(next + 1) % connections] =
					at_ns + (int64_t)(is_random ? -gap_ns * log(1 - chance_of(~sent)) : gap_ns);
			sent++;
			continue;
		}
		struct timespec timeout = timespec_of(left_ns);
		checked(ppoll(sockets, (nfds_t)connections, at_ns == NEVER ? NULL : &timeout, NULL), "ppoll");
		for (int i = 0; i < connections; i++) {
			uint64_t number;
			if (!sockets[i].revents)
				continue;
			checked(read(sockets[i].fd, &number, sizeof number) == sizeof number && number < sent ? 0 : -1,
				"read");
			times_ns[number] = now_ns() - times_ns[number];
			due_ns[i] = waits ? now_ns() + (int64_t)gap_ns : due_ns[i];
			answered++;
		}
	}
	for (uint64_t i = 0; i < requests; i++)
		printf("%lld\n", (long long)times_ns[i]);
	free(times_ns);
	return 0;
}
