/* A chain of ten stages, one of them twice as slow as the rest. */
#include "fifo.h"
#include "team.h"
#include "work.h"

WORK(light_stage)
WORK(heavy_stage)

enum {
	STAGES = 10,
	ITEMS = 160
};

static struct fifo inputs[STAGES];

static void *stage(void *argument)
{
	int rank = rank_of(argument);
	for (int i = 0, item; i < ITEMS; i++) {
		if (rank > 0)
			fifo_pop(&inputs[rank], &item);
		if (rank == 6)
			heavy_stage(1800 * size_of(i));
		else
			light_stage(900 * size_of(1000 * rank + i));
		if (rank + 1 < STAGES)
			fifo_push(&inputs[rank + 1], i);
	}
	return NULL;
}

int main(void)
{
	for (int rank = 0; rank < STAGES; rank++)
		inputs[rank] = (struct fifo)FIFO_INIT(4);
	team_run(STAGES, stage);
}
