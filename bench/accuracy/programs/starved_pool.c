/* The reader cannot keep one worker busy. Once it is fast, work must spread over workers that hardly ran. */
#include "fifo.h"
#include "team.h"
#include "work.h"

WAIT(read_input)
WORK(convert)

static struct fifo inputs = FIFO_INIT(16);

static void *converter(void *unused)
{
	for (int i; fifo_pop(&inputs, &i);)
		convert(2800 * size_of(7 * i));
	return unused;
}

int main(void)
{
	struct team converters;
	team_start(&converters, setting("WORKERS", 3), converter);
	for (int i = 0; i < 100; i++) {
		read_input(3800 * size_of(i));
		fifo_push(&inputs, i);
	}
	fifo_close(&inputs);
	team_join(&converters);
}
