/* Each write is eight times the size of the pipe, so the writer is held until the reader has nearly finished it. */
#include "work.h"
#include <sys/wait.h>
#include <unistd.h>

WORK(render_image)
WORK(filter_rows)

static char image[512 << 10], rows[32 << 10];

int main(void)
{
	int ends[2];
	if (pipe(ends) != 0)
		return 1;
	if (fork() == 0) {
		close(ends[1]);
		for (ssize_t got; (got = read(ends[0], rows, sizeof rows)) > 0;)
			filter_rows(1000.0 * got / sizeof rows);
		return 0;
	}
	for (int i = 0; i < 15; i++) {
		render_image(12000);
		if (write(ends[1], image, sizeof image) != sizeof image)
			return 1;
	}
	close(ends[1]);
	wait(NULL);
}
