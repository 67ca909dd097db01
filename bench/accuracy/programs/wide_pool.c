/* A reader, a pool of twelve and a writer. The reader can feed about seven workers. */
#include "fifo.h"
#include "team.h"
#include "work.h"

WORK(read_tile)
WORK(shade_tile)
WORK(write_tile)

static struct fifo raw = FIFO_INIT(16), shaded = FIFO_INIT(16);

static void *shader(void *unused)
{
	for (int i; fifo_pop(&raw, &i);) {
		shade_tile(3500 * size_of(7 * i));
		fifo_push(&shaded, i);
	}
	return unused;
}

static void *writer(void *unused)
{
	for (int i; fifo_pop(&shaded, &i);)
		write_tile(300 * size_of(11 * i));
	return unused;
}

int main(void)
{
	struct team shaders, writers;
	team_start(&shaders, setting("WORKERS", 12), shader);
	team_start(&writers, 1, writer);
	for (int i = 0; i < 400; i++) {
		read_tile(500 * size_of(i));
		fifo_push(&raw, i);
	}
	fifo_close(&raw);
	team_join(&shaders);
	fifo_close(&shaded);
	team_join(&writers);
}
