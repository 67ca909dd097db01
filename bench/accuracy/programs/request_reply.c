/* A client and a server process: `request_reply unix` over a socket pair, `request_reply tcp` over loopback.
 * The client works on while its request is served. */
#include "work.h"
#include <err.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

WORK(marshal)
WORK(think)
WORK(respond)

static void connect_by_tcp(int ends[2])
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof address;
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	ends[0] = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (struct sockaddr *)&address, &size) ||
	    connect(ends[0], (struct sockaddr *)&address, size))
		err(1, "loopback connection");
	ends[1] = accept(listener, NULL, NULL);
	close(listener);
}

int main(int argc, char **argv)
{
	int ends[2];
	char message[64] = { 0 };
	if (argc > 1 && strcmp(argv[1], "tcp") == 0)
		connect_by_tcp(ends);
	else if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
		err(1, "socketpair");
	if (fork() == 0) {
		close(ends[0]);
		for (int i = 0; recv(ends[1], message, sizeof message, MSG_WAITALL) > 0; i++) {
			respond(3400 * size_of(7 * i));
			send(ends[1], message, sizeof message, 0);
		}
		return 0;
	}
	close(ends[1]);
	for (int i = 0; i < 80; i++) {
		marshal(1200);
		send(ends[0], message, sizeof message, 0);
		think(2200);
		if (recv(ends[0], message, sizeof message, MSG_WAITALL) <= 0)
			err(1, "recv");
	}
	close(ends[0]);
	wait(NULL);
}
