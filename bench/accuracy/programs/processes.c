/* A parent feeds a child through a pipe, in blocks large enough to fill it. */
#include "work.h"
#include <sys/wait.h>
#include <unistd.h>

WORK(generate)
WORK(digest)

static char block[16384];

int main(void)
{
	int ends[2];
	if (pipe(ends) != 0)
		return 1;
	if (fork() == 0) {
		close(ends[1]);
		for (ssize_t got; (got = read(ends[0], block, sizeof block)) > 0;) {
			digest(3000.0 * got / sizeof block);
			PROGRESS();
		}
		exit(0);
	}
	close(ends[0]);
	for (int i = 0, n = 200 * setting("LENGTH", 1); i < n; i++) {
		generate(2100 * size_of(i));
		if (write(ends[1], block, sizeof block) != sizeof block)
			return 1;
	}
	close(ends[1]);
	wait(NULL);
}
